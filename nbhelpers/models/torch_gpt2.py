"""GPT-2 in PyTorch, with the options and the head start of the one in Keras."""

from typing import Any

import torch

from nbhelpers.blocks import Blocks
from nbhelpers.models import gpt2_recipe
from nbhelpers.models.stock import Stock, seeded_rng
from nbhelpers.setting_types import Settings


class TorchGPT2(Stock):
    title = "GPT-2"

    def adjust(self, values: dict[str, Any]) -> dict[str, Any]:
        return {"embedding_rate": 1.6}  # as in Keras

    def options(self, settings: Settings) -> dict[str, Any]:
        return gpt2_recipe.options(settings)

    def give_head_start(self, model: Any, text: Blocks) -> None:
        tensors = dict(model.transformer.named_parameters())
        weights = {name: tensor.numpy() for name, tensor in tensors.items()}
        gpt2_recipe.give_head_start(weights, model.config, text, seeded_rng())
        for name, tensor in tensors.items():
            tensor.copy_(torch.from_numpy(weights[name]))
