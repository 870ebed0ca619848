"""Models and data sets from the Hugging Face Hub. Those that we name are pinned to a commit."""

from functools import cache
from pathlib import Path
from typing import Any

from nbhelpers.system.network import patiently

HOST = "the Hugging Face Hub"
# Lesson 06's models.
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TRAINED_READER = "distilbert/distilbert-base-cased-distilled-squad"
FULL_ENCODER = "distilbert/distilbert-base-uncased"
MODEL_REVISIONS = {
    SMALL_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    TRAINED_READER: "564e9b582944a57a3e586bbb98fd6f0a4118db7f",
    FULL_ENCODER: "12040accade4e8a0f71eabdb258fecc2e7e948be",
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
}
DATA_SET_REVISIONS = {
    "HuggingFaceFW/fineweb-2": "af9c13333eb981300149d5ca60a8e9d659b276b9",
    "Salesforce/wikitext": "b08601e04326c79dfdd32d625aee71d232d685c3",
    "rajpurkar/squad_v2": "3ffb306f725f7d2ce8394bc1873b24868140c412",
}


def cached_file(model: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(model, file, revision=MODEL_REVISIONS.get(model))
    return Path(cached) if isinstance(cached, str) else None


@cache
def download_model(name: str, patterns: tuple[str, ...]) -> Path:
    from huggingface_hub import HfApi, snapshot_download
    from tqdm import tqdm

    class Silent(tqdm):  # a widget left in a notebook stops GitHub from rendering it
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(disable=True)

    def download() -> str:
        revision = MODEL_REVISIONS.get(name)
        if not cached_file(name, "config.json"):
            # With no network this fails at once, where the download would go on trying.
            HfApi().model_info(name, revision=revision)
        wanted = list(patterns)
        return snapshot_download(name, revision=revision, allow_patterns=wanted, tqdm_class=Silent)

    return Path(patiently(download, f"{name} is no local folder, and could not be fetched", HOST))


def load_data_set(name: str, config: str | None = None, **options: Any) -> Any:
    from datasets import load_dataset

    return patiently(
        lambda: load_dataset(name, config, revision=DATA_SET_REVISIONS.get(name), **options),
        f"{name} is no local path, and could not be read as a Hub data set",
        HOST,
    )
