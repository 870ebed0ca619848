"""The model of a run that never finished, taken from its newest checkpoint."""

import shutil
from dataclasses import fields
from pathlib import Path
from typing import Any

from nbhelpers import storage
from nbhelpers.errors import NbhelpersError
from nbhelpers.objectives import objective_named
from nbhelpers.settings import Settings
from nbhelpers.tokenizer import load_tokenizer
from nbhelpers.training.folder import RunFolder

_POSITIONS = {
    "wpe.weight": "n_positions",
    "roberta.embeddings.position_embeddings.weight": "max_position_embeddings",
}


def model_so_far(run: Path) -> Path:
    """A model folder in the cache. The run's own folder is left as it is."""
    request = storage.read_json(run / "run.json")["request"]
    checkpoint = RunFolder(request, "", run).newest_checkpoint()
    if not checkpoint or "objective" not in request:
        raise NbhelpersError(f"The run in {run} has no model, and no checkpoint of pretraining.")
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
    known = {field.name: request[field.name] for field in fields(Settings) if field.name in request}
    settings = Settings(preset="workshop", **known)
    built = objective_named(settings.objective).build_config(
        load_tokenizer(run / "tokenizer"), settings
    )
    sizes = {option: len(weights[name]) for name, option in _POSITIONS.items() if name in weights}
    return dict(built.to_dict()) | sizes
