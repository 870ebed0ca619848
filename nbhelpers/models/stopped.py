"""The model of a run that never finished, taken from its newest checkpoint."""

import shutil
from pathlib import Path
from typing import Any

from nbhelpers.errors import NbhelpersError
from nbhelpers.models import architecture_of
from nbhelpers.setting_types import Settings, stored_defaults
from nbhelpers.system import storage
from nbhelpers.system.model_files import ModelName, model_folder, run_record
from nbhelpers.tokenizer import load_tokenizer

_POSITIONS = {
    "wpe.weight": "n_positions",
    "roberta.embeddings.position_embeddings.weight": "max_position_embeddings",
}


def starting_folder(name: ModelName, weights: bool = True) -> Path:
    """As `model_folder`, but a run that was stopped will do too."""
    run, record = Path(name).expanduser(), run_record(name)
    if record and (run / "run.json").is_file() and not (run / "model").is_dir():
        return _model_so_far(run, record["request"])
    return model_folder(name, weights)


def _model_so_far(run: Path, request: dict[str, Any]) -> Path:
    """A model folder in the cache. The run's own folder is left as it is."""
    newest_first = sorted(run.glob("checkpoints/step-*"), reverse=True)
    checkpoint = next((each for each in newest_first if not storage.damage_in(each)), None)
    if not checkpoint or "objective" not in request or "own_model" in request:
        raise NbhelpersError(f"The run in {run} has no model, and no checkpoint that makes one.")
    [state] = checkpoint.glob("engine.*")
    name = run.resolve().name  # which is how cards and reports will refer to it

    def write(folder: Path) -> None:
        from safetensors.numpy import save_file

        shutil.copytree(run / "tokenizer", folder / name, copy_function=shutil.copyfile)
        weights = _weights(state)
        save_file(weights, folder / name / "model.safetensors", metadata={"format": "pt"})
        stored = checkpoint / "config.json"
        config = storage.read_json(stored) if stored.is_file() else _config(run, request, weights)
        storage.write_json(folder / name / "config.json", config)

    key = storage.digest(name, request, storage.file_digest(state))
    return storage.cached_folder("stopped", key, write) / name


def _weights(state: Path) -> dict[str, Any]:
    if state.suffix == ".safetensors":
        from safetensors.numpy import load_file

        arrays = load_file(state).items()
        return {name: x for name, x in arrays if not name.startswith(("optimizer.", "dropout."))}

    import torch

    tensors = torch.load(state, map_location="cpu", weights_only=True)["model"]
    return {name: tensor.numpy() for name, tensor in tensors.items()}


def _config(run: Path, request: dict[str, Any], weights: dict[str, Any]) -> dict[str, Any]:
    """For a checkpoint that holds none: the one that its settings would build."""
    if request["start_from"]:
        print("This checkpoint does not record its model's options, so the usual ones are assumed.")
    known = {name: value for name, value in request.items() if name in Settings.types()}
    settings = Settings(**stored_defaults(request) | known, preset="workshop")
    built = architecture_of(settings).config(load_tokenizer(run / "tokenizer"), settings)
    sizes = {option: len(weights[name]) for name, option in _POSITIONS.items() if name in weights}
    return dict(built.to_dict()) | sizes
