"""RoBERTa: BERT's network, with learned positions, trained to fill gaps."""

from collections.abc import Mapping
from typing import Any

import torch

from nbhelpers.blocks import Blocks, log_frequencies
from nbhelpers.models import neighbours
from nbhelpers.models.attention import at_positions, attend
from nbhelpers.models.stock import Stock, start_embeddings
from nbhelpers.setting_types import Settings

NEXT_DOOR = neighbours.Plan()


class Roberta(Stock):
    title = "RoBERTa"
    fixed_options = (("position_embedding_type", "absolute"),)

    def adjust(self, values: dict[str, Any]) -> dict[str, Any]:
        return {}

    def options(self, settings: Settings) -> dict[str, Any]:
        return {"type_vocab_size": 1, "initializer_range": 0.025, "layer_norm_eps": 1e-5}

    def give_head_start(self, model: Any, text: Blocks) -> None:
        """Start out knowing how common each token is and which are alike, and looking next door."""
        model.lm_head.bias.copy_(torch.from_numpy(log_frequencies(text.token_counts)))

        width, heads = model.config.hidden_size, model.config.num_attention_heads
        embeddings = model.roberta.embeddings
        words, places = embeddings.word_embeddings.weight, embeddings.position_embeddings.weight
        reserved = neighbours.reserved_dimensions(width, heads)
        word_std = start_embeddings(words, text, model.lm_head.layer_norm, reserved)
        waves = NEXT_DOOR.position_waves(len(places), width, heads, word_std)
        places.zero_()[:, :reserved] = torch.from_numpy(waves)
        embeddings.token_type_embeddings.weight.zero_()

        query, key = map(torch.from_numpy, NEXT_DOOR.query_and_key(width, heads))
        for layer in model.roberta.encoder.layer:
            layer.attention.self.query.weight += query
            layer.attention.self.key.weight += key
            layer.attention.self.value.weight *= 2  # what the neighbours say starts out louder
            layer.attention.output.dense.weight *= 2

    def target_logits(self, model: Any, batch: Mapping[str, torch.Tensor]) -> torch.Tensor:
        """The stock model's logits at the targets, without the work that no target depends on."""
        states = model.roberta.embeddings(input_ids=batch["input_ids"])
        bias = None
        if "attention_mask" in batch:
            bias = torch.where(batch["attention_mask"].bool(), 0.0, -1e4)[:, None, None]
        layers = model.roberta.encoder.layer
        for layer in layers:
            own = layer.attention.self
            key, value = own.key(states), own.value(states)
            if layer is layers[-1]:
                # Every token can still be looked at, but only the targets have to go any further.
                states = at_positions(states, batch["positions"])
            query, key, value = (
                projected.unflatten(-1, (own.num_attention_heads, -1)).transpose(1, 2)
                for projected in (own.query(states), key, value)
            )
            mixed = attend(query, key, value, bias, own.dropout.p * model.training)
            states = layer.attention.output(mixed, states)
            states = layer.output(layer.intermediate(states), states)
        return model.lm_head(states)
