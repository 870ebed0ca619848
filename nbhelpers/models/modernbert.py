"""ModernBERT: an encoder with rotary positions and a gated feed-forward layer."""

from typing import Any

import torch

from nbhelpers.blocks import Blocks
from nbhelpers.models import rotary
from nbhelpers.models.stock import Stock
from nbhelpers.setting_types import Settings


class ModernBert(Stock):
    title = "ModernBERT"

    def adjust(self, values: dict[str, Any]) -> dict[str, Any]:
        return {"feed_forward": values["feed_forward"] * 2 // 3}  # a gate makes three matrices

    def options(self, settings: Settings) -> dict[str, Any]:
        rope = {"rope_type": "default", "rope_theta": rotary.BASE}
        return {
            "attention_bias": True,  # where the head start goes
            "initializer_range": 0.7 / settings.width**0.5,
            "rope_parameters": {"full_attention": rope, "sliding_attention": rope.copy()},
            "layer_types": ["full_attention"] * settings.layers,  # a window saves little on a block
        }

    def give_head_start(self, model: Any, text: Blocks) -> None:
        super().give_head_start(model, text)
        width, heads = model.config.hidden_size, model.config.num_attention_heads
        biases = rotary.neighbour_biases(heads, width // heads, (-1, 1, -2, 2), peak_score=10)
        for layer in model.model.layers:
            layer.attn.Wqkv.bias[: 2 * width] = torch.cat(biases)
