"""Finding a pretrained model's files, in a folder or on the Hugging Face Hub."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from nbhelpers.errors import NbhelpersError
from nbhelpers.system import hub
from nbhelpers.system.storage import digest, file_digest, read_json

ModelName = str | os.PathLike[str]

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
# These types number their positions from pad_token_id + 1.
COUNTS_FROM_PADDING = re.compile("roberta|camembert|data2vec|^ibert|longformer|luke|mpnet|xmod")
_TOKENIZER = ["tokenizer*.json", "*_tokens*.json", "vocab.*", "merges.txt", "spiece.model"]
_CONFIGS = ["config.json", "generation_config.json", "chat_template.jinja"]
OWN_WEIGHTS = "weights.safetensors"  # of a model that transformers could not build again
_WEIGHTS = ["model*.safetensors", "model.safetensors.index.json"]


def model_folder(name: ModelName, weights: bool = True) -> Path:
    """The local folder for a model folder, a run folder or a Hub name. No code is ever fetched."""
    path = Path(name).expanduser()
    for folder in (path, path / "model"):
        if (folder / "config.json").is_file():
            return folder
        if (folder / OWN_WEIGHTS).is_file():
            raise NbhelpersError(
                f"{name} holds only the weights of a model of your own, which needs your code. "
                "In Python, give the model itself: run.model."
            )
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
    files = (*_CONFIGS, *_TOKENIZER, *_WEIGHTS * weights)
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
    return digest([_digest_once(file, file.stat().st_mtime_ns) for file in weight_files(folder)])


@cache
def _digest_once(file: Path, modified: int) -> str:
    return file_digest(file)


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
    if positions > 0 and COUNTS_FROM_PADDING.search(config.get("model_type", "")):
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


def run_record(name: ModelName) -> dict[str, Any] | None:
    """The run.json of a run folder, or of the run that a model folder lies in."""
    path = Path(name).expanduser()
    record = (path.absolute().parent if path.name == "model" else path) / "run.json"
    try:
        return dict(read_json(record)) if record.is_file() else None
    except (ValueError, TypeError) as error:
        raise NbhelpersError(f"{record} is damaged: {error}.") from error
