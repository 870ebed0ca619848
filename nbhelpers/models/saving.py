"""Writing a trained model's weights, and reading them back."""

import shutil
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file, save_file

from nbhelpers.models.calling import is_keras
from nbhelpers.system.model_files import OWN_WEIGHTS, longest_input, read_config
from nbhelpers.system.quiet import quiet_transformers
from nbhelpers.system.storage import write_json


def save_stock(model: Any, folder: Path) -> None:
    """As a folder that plain transformers loads."""
    if is_keras(model):
        from nbhelpers.gpt2 import save_gpt2

        save_gpt2(model, folder)
        return
    if model.can_generate() and (longest := longest_input(model.config.to_dict())) < 1 << 20:
        model.generation_config.max_length = longest  # or a pipeline writes 256 tokens regardless
    with quiet_transformers():
        model.save_pretrained(folder)


def keep_config(start: Path, folder: Path) -> None:
    """A model that was trained further keeps its own options, such as its dropout."""
    ours = read_config(folder)
    theirs = {name: value for name, value in read_config(start).items() if name != "torch_dtype"}
    saved_as = {"architectures": ours["architectures"], "dtype": "float32"}
    write_json(folder / "config.json", theirs | saved_as)
    if (writing := start / "generation_config.json").is_file():
        shutil.copyfile(writing, folder / writing.name)


def save_weights_alone(model: Any, folder: Path) -> None:
    """With no config, and under another name, so that they never load as some other model."""
    if is_keras(model):
        save_file({str(n): w.numpy() for n, w in enumerate(model.weights)}, folder / OWN_WEIGHTS)
    else:
        from safetensors.torch import save_model

        save_model(model, str(folder / OWN_WEIGHTS))


def load_saved_weights(model: Any, folder: Path) -> Any:
    """Into a model of the shape that was saved, in either way."""
    own = folder / OWN_WEIGHTS
    if not is_keras(model):
        from safetensors.torch import load_model

        from nbhelpers.pretrained import load_pretrained

        if own.is_file():
            load_model(model, own)
        else:
            model.load_state_dict(load_pretrained(type(model), folder).state_dict())
        return model.eval()
    if own.is_file():
        arrays = load_file(own)
        model.set_weights([arrays[str(number)] for number in range(len(arrays))])
    else:
        from nbhelpers.gpt2 import load_gpt2

        model.set_weights(load_gpt2(folder).get_weights())
    return model
