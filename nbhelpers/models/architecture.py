"""What training needs to know about an architecture, in any framework."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from transformers import PreTrainedTokenizerFast

from nbhelpers.blocks import PackedCorpus
from nbhelpers.setting_types import Settings


class Architecture(ABC):
    title = ""
    # The only values of these config options that a faster path computes.
    fixed_options: tuple[tuple[str, Any], ...] = ()
    # (model, batch) to the logits at the targets, faster than the model's own forward pass.
    target_logits: Any = None

    def __init__(self, objective: str, model_type: str) -> None:
        self.objective, self.model_type = objective, model_type
        self.title = self.title or model_type

    def adjust(self, values: dict[str, Any]) -> dict[str, Any]:
        """What to change in a preset's settings, which are tuned for the usual architecture."""
        return {}

    @abstractmethod
    def config(self, tokenizer: PreTrainedTokenizerFast, settings: Settings) -> Any:
        """Sizes come from the settings, and everything about tokens comes from the tokenizer."""

    @abstractmethod
    def build(self, data: PackedCorpus, settings: Settings) -> Any: ...

    @abstractmethod
    def load(self, folder: Path, settings: Settings) -> Any: ...

    @staticmethod
    def bare_weights(model: Any) -> dict[Any, str]:
        """The kinds of weights that are not in one of the framework's own layers."""
        return {}
