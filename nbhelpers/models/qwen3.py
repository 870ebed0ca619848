"""Qwen3: Llama with a norm on each query and key, which keeps attention steady at high rates."""

from typing import Any

from nbhelpers.blocks import Blocks
from nbhelpers.models.llama import Llama


class Qwen3(Llama):
    title = "Qwen3"

    def give_head_start(self, model: Any, text: Blocks) -> None:
        super().give_head_start(model, text)
        for layer in model.model.layers:  # the norms cap each score, and the heads need sharp ones
            layer.self_attn.q_norm.weight.fill_(1.3)
            layer.self_attn.k_norm.weight.fill_(1.3)
