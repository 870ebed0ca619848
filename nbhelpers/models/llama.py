"""Llama: GPT-2's plan, with rotary positions, RMS norms and a gated feed-forward layer."""

from typing import Any

from nbhelpers.blocks import Blocks
from nbhelpers.models import rotary
from nbhelpers.models.bigrams import bigram_weights
from nbhelpers.models.stock import Stock
from nbhelpers.setting_types import Settings

EMBEDDING_SIZE = 0.5


class Llama(Stock):
    title = "Llama"
    peak_score = 5.0

    def adjust(self, values: dict[str, Any]) -> dict[str, Any]:
        return {
            "feed_forward": values["feed_forward"] * 2 // 3,  # a gate makes three matrices
            "learning_rate": values["learning_rate"] * 1.25,
            "embedding_rate": 4.0,  # they start large, so they need large steps
        }

    def options(self, settings: Settings) -> dict[str, Any]:
        return {
            "attention_bias": True,  # where the head start goes
            "initializer_range": 0.7 / settings.width**0.5,
            "rope_parameters": {"rope_type": "default", "rope_theta": rotary.BASE},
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
        embeddings, head = bigram_weights(text, model.config.hidden_size)
        model.model.embed_tokens.weight.copy_(EMBEDDING_SIZE * embeddings)
        model.lm_head.weight.copy_(head)
        heads, size = model.config.num_attention_heads, model.config.head_dim
        query, key = rotary.neighbour_biases(heads, size, (-1, -2, -1, -3), self.peak_score)
        for layer in model.model.layers:
            layer.self_attn.q_proj.bias.copy_(query)
            layer.self_attn.k_proj.bias.copy_(key)
