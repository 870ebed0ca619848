"""Any model, with all that is needed to use it: its tokenizer, its kind and its longest input."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from nbhelpers.errors import NbhelpersError
from nbhelpers.models import architecture_named
from nbhelpers.models.calling import Logits
from nbhelpers.models.configs import KINDS, check_language_model, model_classes, objective_of
from nbhelpers.objectives import objective_named
from nbhelpers.pretrained import auto_tokenizer, load_pretrained
from nbhelpers.system.model_files import (
    OWN_WEIGHTS,
    longest_input,
    model_folder,
    public_name,
    read_config,
)
from nbhelpers.system.versions import require
from nbhelpers.tokenizer import load_tokenizer

HEADS = {
    "tags": "ForTokenClassification",
    "classes": "ForSequenceClassification",
    "answers": "ForQuestionAnswering",
}
LONGEST_CONTEXT = 1024  # more would take minutes a row on a CPU


@dataclass(frozen=True)
class Loaded:
    model: Any
    tokenizer: Any
    kind: str  # an objective, or one of HEADS
    context: int  # the most tokens that it reads at once
    name: str = "your model"
    faster_logits: Logits | None = None

    @property
    def is_language_model(self) -> bool:
        return self.kind in KINDS

    @property
    def logits(self) -> Logits:
        return self.faster_logits or objective_named(self.kind).plain_logits

    @classmethod
    def of(cls, model: Any, tokenizer: Any) -> "Loaded":
        """A model object. It runs its own forward pass."""
        if hasattr(getattr(model, "config", None), "to_dict"):
            config = model.config.to_dict() | {"architectures": [type(model).__name__]}
            return cls(model, tokenizer, _kind(config, "This model"), _context(config, tokenizer))
        if tokenizer.model_max_length > 1 << 20:
            raise NbhelpersError(
                "This model does not say how many tokens it reads. Give its run in its place."
            )
        kind = "clm" if tokenizer.mask_token is None else "mlm"
        return cls(model, tokenizer, kind, tokenizer.model_max_length)


def load(given: Any, device: str = "auto") -> Loaded:
    """A run or its folder, a model folder, a Hub name, or a pair of a model and its tokenizer."""
    if isinstance(given, Loaded):
        return given
    if isinstance(given, tuple) and len(given) == 2:
        return Loaded.of(*given)
    if isinstance(given, str | os.PathLike):
        return _from_files(given, device)
    if not hasattr(given, "model_folder"):
        raise NbhelpersError(
            f"A {type(given).__name__} alone has no tokenizer. Give its run, or (model, tokenizer)."
        )
    settings = given.metrics["settings"]
    is_own = (given.model_folder / OWN_WEIGHTS).is_file()
    # A Keras model stays one, since two frameworks do not fit in a small machine's memory.
    if not is_own and settings.get("framework") != "tensorflow":
        return _from_files(given.folder, device)
    tokenizer, name = load_tokenizer(given.model_folder), type(given.model).__name__
    return Loaded(given.model, tokenizer, settings["objective"], settings["block_size"], name)


def kind_of(name: str | os.PathLike[str]) -> str:
    """From the config alone, so that a refusal does not wait for any weights."""
    return _kind(read_config(model_folder(name, weights=False)), str(name))


def _from_files(name: str | os.PathLike[str], device: str) -> Loaded:
    folder = model_folder(name, weights=False)
    config, logits = read_config(folder), None
    kind = _kind(config, str(name))
    if kind in KINDS:
        check_language_model(str(name), config, kind)
    if config["model_type"] == "gpt2" and kind == "clm" and not find_spec("torch"):
        from nbhelpers.gpt2 import load_gpt2

        model, tokenizer = load_gpt2(name), load_tokenizer(folder)
    else:
        require("torch")
        import transformers

        from nbhelpers.system.torch_hardware import chosen_device

        class_name = model_classes(kind)[config["model_type"]] if kind in KINDS else None
        loader = getattr(transformers, class_name or f"AutoModel{HEADS[kind]}")
        model = load_pretrained(loader, name).to(chosen_device(device))
        tokenizer = auto_tokenizer(name)
        if kind in KINDS:
            architecture = architecture_named(kind, config["model_type"], "torch")
            if all(config.get(option, x) == x for option, x in architecture.fixed_options):
                logits = architecture.target_logits
    return Loaded(
        model, tokenizer, kind, _context(config, tokenizer), str(public_name(name)), logits
    )


def _kind(config: dict[str, Any], name: str) -> str:
    saved_as = "".join(config.get("architectures") or [])
    heads = (kind for kind, ending in HEADS.items() if ending in saved_as)
    if not (kind := next(heads, None) or objective_of(config)):
        raise NbhelpersError(
            f"{name} ({config.get('model_type')}) is no masked, causal or permutation model, "
            "and it does not tag, classify or answer."
        )
    return kind


def _context(config: dict[str, Any], tokenizer: Any) -> int:
    return int(min(longest_input(config), tokenizer.model_max_length, LONGEST_CONTEXT))
