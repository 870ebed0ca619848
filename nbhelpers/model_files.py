"""Finding a pretrained model's files, in a folder or on the Hugging Face Hub."""

import os
import re
from pathlib import Path
from typing import Any

from nbhelpers import hub
from nbhelpers.errors import NbhelpersError
from nbhelpers.storage import digest, file_digest, read_json

ModelName = str | os.PathLike[str]

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_TOKENIZER = ["tokenizer*.json", "*_tokens*.json", "vocab.*", "merges.txt", "spiece.model"]
_WEIGHTS = ["model*.safetensors", "model.safetensors.index.json"]


def model_folder(name: ModelName, weights: bool = True) -> Path:
    """The local folder for a model folder, a run folder or a Hub name. No code is ever fetched."""
    path = Path(name).expanduser()
    for folder in (path, path / "model"):
        if (folder / "config.json").is_file():
            return folder
    if (path / "run.json").is_file():
        raise NbhelpersError(f"The run in {name} has not finished, so it has no model yet.")
    if path.exists():
        raise NbhelpersError(f"{name} is not a model folder: it has no config.json.")
    if (
        not isinstance(name, str)
        or not _HUB_NAME.fullmatch(name)
        or ("/" in name and path.parent.exists())
    ):
        raise NbhelpersError(f"There is no folder {name}.")
    files = ("config.json", *_TOKENIZER, *_WEIGHTS * weights)
    return _handed_out(name) or hub.download_model(name, files)


def local_model(name: str) -> Path | None:
    """The folder of a Hub model, if it can be had with no connection."""
    cached = hub.cached_file(name, "model.safetensors")
    return _handed_out(name) or (cached.parent if cached else None)


def _handed_out(name: str) -> Path | None:
    if not (folder := os.environ.get("NBHELPERS_DATA")):
        return None
    copy = Path(folder).expanduser() / "models" / name
    return copy if (copy / "config.json").is_file() else None


def model_fingerprint(folder: Path) -> str:
    return digest([file_digest(file) for file in weight_files(folder)])


def public_name(name: ModelName | None) -> str | None:
    """A Hub name as it is, and of a path only the last part: this goes into model cards."""
    if name is None or not (path := Path(name).expanduser().absolute()).exists():
        return None if name is None else str(name)
    return path.parent.name if path.with_name("run.json").is_file() else path.name


def read_config(folder: Path) -> dict[str, Any]:
    try:
        return dict(read_json(folder / "config.json"))
    except (ValueError, TypeError) as error:
        raise NbhelpersError(f"{folder / 'config.json'} is not a JSON object: {error}") from error


def longest_input(config: dict[str, Any]) -> int:
    """XLNet knows only distances, and has no limit."""
    positions = config.get("n_positions") or config.get("max_position_embeddings") or -1
    if positions > 0 and "roberta" in config.get("model_type", ""):
        return int(positions - config.get("pad_token_id", 1) - 1)
    return int(positions) if positions > 0 else 1 << 20


def weight_files(folder: Path) -> list[Path]:
    if (whole := folder / "model.safetensors").is_file():
        return [whole]
    if (index := folder / "model.safetensors.index.json").is_file():
        return sorted({folder / name for name in read_json(index)["weight_map"].values()})
    raise NbhelpersError(
        f"{folder} has no model.safetensors. An older pytorch_model.bin can be converted by "
        "loading it in transformers and calling save_pretrained."
    )
