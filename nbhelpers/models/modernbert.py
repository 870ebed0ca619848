"""ModernBERT: an encoder with rotary positions and a gated feed-forward layer."""

from typing import Any

import torch

from nbhelpers.blocks import Blocks
from nbhelpers.models import rotary
from nbhelpers.models.stock import Stock, start_embeddings
from nbhelpers.setting_types import Settings

THETA = 200.0  # the usual one spends most of a head on distances beyond a block


class ModernBert(Stock):
    title = "ModernBERT"

    def adjust(self, values: dict[str, Any]) -> dict[str, Any]:
        return {"feed_forward": values["feed_forward"] * 2 // 3}  # a gate makes three matrices

    def options(self, settings: Settings) -> dict[str, Any]:
        rope = {"rope_type": "default", "rope_theta": THETA}
        return {
            "attention_bias": True,  # where the head start goes
            "initializer_range": 0.7 / settings.width**0.5,
            "rope_parameters": {"full_attention": rope, "sliding_attention": rope.copy()},
            "layer_types": ["full_attention"] * settings.layers,  # a window saves little on a block
        }

    def give_head_start(self, model: Any, text: Blocks) -> None:
        super().give_head_start(model, text)
        width = model.config.hidden_size
        start_embeddings(model.get_input_embeddings().weight, text, model.head.norm)
        biases = rotary.neighbour_biases(model.config, THETA, (-1, 1, -2, 2), peak_score=10)
        for layer in model.model.layers:
            layer.attn.Wqkv.bias[: 2 * width] = torch.cat(biases)
