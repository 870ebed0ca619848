"""Who answers the questions: a file for each tuned architecture, and one for any stock type."""

from importlib import import_module
from typing import Any, cast

from nbhelpers.blocks import PackedCorpus
from nbhelpers.errors import NbhelpersError
from nbhelpers.models.architecture import Architecture
from nbhelpers.setting_types import Settings, usual_framework
from nbhelpers.system.versions import lacking

# Objective, model_type and framework: the class. Any other type gets `stock.Stock`.
TUNED = {
    ("mlm", "roberta", "torch"): "roberta.Roberta",
    ("mlm", "modernbert", "torch"): "modernbert.ModernBert",
    ("clm", "gpt2", "tensorflow"): "keras_gpt2.KerasGPT2",
    ("clm", "gpt2", "torch"): "torch_gpt2.TorchGPT2",
    ("clm", "llama", "torch"): "llama.Llama",
    ("clm", "qwen3", "torch"): "qwen3.Qwen3",
    ("plm", "xlnet", "torch"): "xlnet.XLNet",
}


def architecture_named(objective: str, name: str, framework: str | None = None) -> Architecture:
    """Its file is imported only now, because its framework may not be installed."""
    framework = framework or usual_framework(name)
    place = TUNED.get((objective, name, framework), "stock.Stock")
    needed = "tensorflow" if place.startswith("keras") else "torch"
    if advice := lacking(needed):
        other = " Or train in PyTorch: --set framework torch, or framework='torch' in Python."
        raise NbhelpersError(advice + other * (needed == "tensorflow"))
    return class_at(place)(objective, name)


def class_at(place: str) -> type[Architecture]:
    module, name = place.split(".")
    return cast(type[Architecture], getattr(import_module(f"{__name__}.{module}"), name))


def architecture_of(settings: Settings) -> Architecture:
    return architecture_named(settings.objective, settings.architecture, settings.framework)


def is_tuned(settings: Settings) -> bool:
    return (settings.objective, settings.architecture, settings.framework) in TUNED


def build_model(data: PackedCorpus, settings: Settings) -> Any:
    """An untrained model. The same settings always give the same weights."""
    return architecture_of(settings).build(data, settings)
