"""Llama: GPT-2's plan, with rotary positions, RMS norms and a gated feed-forward layer."""

from typing import Any

import torch

from nbhelpers.blocks import Blocks
from nbhelpers.models import copying, rotary
from nbhelpers.models.stock import Stock, seeded_rng
from nbhelpers.models.word_vectors import bigram_weights
from nbhelpers.setting_types import Settings

EMBEDDING_SIZE = 0.5


class Llama(Stock):
    title = "Llama"
    peak_score = 5.0

    def adjust(self, values: dict[str, Any]) -> dict[str, Any]:
        changes = {
            "feed_forward": values["feed_forward"] * 2 // 3,  # a gate makes three matrices
            "learning_rate": values["learning_rate"] * 1.25,
            "embedding_rate": 4.0,  # they start large, so they need large steps
        }
        if values["preset"] != "workshop":
            return changes
        # From this head start, many cheap steps get further than fewer of Muon's.
        return changes | {
            "muon": False,
            "batch_size": values["batch_size"] * 3 // 4,
            "candidates": values["candidates"] * 5 // 6,
            "learning_rate": values["learning_rate"] / 2,
            "weight_decay": values["weight_decay"] / 2,
        }

    def options(self, settings: Settings) -> dict[str, Any]:
        return {
            "attention_bias": True,  # where the head start goes
            "initializer_range": 0.7 / settings.width**0.5,
            "tie_word_embeddings": False,
        }

    def initialise(self, model: Any) -> None:
        """Each layer begins by adding nothing, so a token's own embedding reaches the head."""
        model.model.embed_tokens.weight.normal_(std=EMBEDDING_SIZE)
        model.lm_head.weight.normal_(std=0.001)
        for layer in model.model.layers:
            layer.self_attn.o_proj.weight.zero_()
            layer.mlp.down_proj.weight.zero_()

    def give_head_start(self, model: Any, text: Blocks) -> None:
        """Start out as a bigram model, with heads that look just behind and two that copy."""
        width, reserved = model.config.hidden_size, 3 * copying.code_size(model.config)
        embeddings, head = bigram_weights(text, width - reserved, seeded_rng())
        gain = (width * (1 - copying.CODE_SHARE) / (width - reserved)) ** 0.5 if reserved else 1
        table = model.model.embed_tokens.weight
        table.zero_()[:, reserved:] = torch.from_numpy(EMBEDDING_SIZE * gain * embeddings)
        model.lm_head.weight.zero_()[:, reserved:] = torch.from_numpy(head / gain)

        theta = model.config.rope_parameters["rope_theta"]
        query, key = rotary.neighbour_biases(model.config, theta, (-1, -2, -1, -3), self.peak_score)
        for layer in model.model.layers:
            layer.self_attn.q_proj.bias.copy_(query)
            layer.self_attn.k_proj.bias.copy_(key)
        if reserved:
            copying.add_copying_heads(model)
