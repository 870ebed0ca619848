"""XLNet: two streams of attention, so that tokens can be predicted in any order."""

from collections.abc import Mapping
from typing import Any

import torch
import torch.nn.functional as F

from nbhelpers.blocks import Blocks, log_frequencies
from nbhelpers.models import neighbours
from nbhelpers.models.attention import attend
from nbhelpers.models.stock import Stock, start_embeddings
from nbhelpers.setting_types import Settings

NEXT_DOOR = neighbours.Plan(peak_score=6.0)


class XLNet(Stock):
    title = "XLNet"
    fixed_options = (("attn_type", "bi"), ("bi_data", False))

    def adjust(self, values: dict[str, Any]) -> dict[str, Any]:
        return {}

    def options(self, settings: Settings) -> dict[str, Any]:
        return {
            "initializer_range": 0.025,
            "layer_norm_eps": 1e-5,
            "clamp_len": max(16, settings.block_size // 8),  # all greater distances are just "far"
            # Blocks are shuffled, so a memory of the last batch would be of unrelated text.
            "use_mems_train": False,
            "use_mems_eval": False,
        }

    def initialise(self, model: Any) -> None:
        for layer in model.transformer.layer:
            # Pretraining has no segments. At zero, a tokenizer's segment ids do no harm afterwards.
            layer.rel_attn.seg_embed.zero_()

    @staticmethod
    def bare_weights(model: Any) -> dict[torch.Tensor, str]:
        kinds: dict[torch.Tensor, str] = {}
        for own in (layer.rel_attn for layer in model.transformer.layer):
            kinds |= dict.fromkeys([own.q, own.k, own.v, own.o, own.r], "matrices")
            kinds |= dict.fromkeys([own.r_r_bias, own.r_s_bias, own.r_w_bias], "vectors")
        return kinds | {model.transformer.mask_emb: "embeddings"}

    def give_head_start(self, model: Any, text: Blocks) -> None:
        """Start out knowing how common each token is and which are alike, and looking next door."""
        config, xlnet = model.config, model.transformer
        model.lm_loss.bias.copy_(torch.from_numpy(log_frequencies(text.token_counts)))
        start_embeddings(xlnet.word_embedding.weight, text, xlnet.layer[-1].ff.layer_norm)

        # A head adds (query + r_r_bias) . (r applied to a distance's waves) to each score. So a
        # steady bias, and an r that matches one distance's waves, make it favour that distance.
        steady, reach = 3.0, max(map(abs, NEXT_DOOR.offsets))
        waves = _distance_waves(xlnet, reach, torch.device("cpu"))
        is_fast = torch.arange(config.d_model) % (config.d_model // 2) < config.d_model // 8
        for head in range(config.n_head):
            wanted = waves[reach + NEXT_DOOR.offset(head)] * is_fast
            size = NEXT_DOOR.peak_score * config.d_head**0.5 / steady
            for layer in xlnet.layer:
                layer.rel_attn.r_r_bias[head, 0] = steady
                layer.rel_attn.r[:, head, 0] = size * wanted / wanted.square().sum()

    def target_logits(self, model: Any, batch: Mapping[str, torch.Tensor]) -> torch.Tensor:
        """The stock model's logits at the targets, without the work that no target depends on.

        The two streams share their weights, so they go through each layer as one longer sequence.
        """
        xlnet, ranks, positions = model.transformer, batch["ranks"], batch["positions"]
        (rows, tokens), slots = ranks.shape, positions.shape[1]
        content = xlnet.word_embedding(batch["input_ids"])
        states = xlnet.dropout(torch.cat([content, xlnet.mask_emb.expand(rows, slots, -1)], 1))

        # A query sees only lower ranks. Content sees its own rank too.
        unseen_from = torch.cat([ranks + 1, ranks.gather(1, positions)], 1)
        hidden = ranks[:, None, None, :] >= unseen_from[:, None, :, None]
        places = torch.arange(tokens, device=ranks.device)
        reach = xlnet.clamp_len if xlnet.clamp_len > 0 else tokens
        own_places = torch.cat([places.expand(rows, -1), positions], 1)
        distances = (places - own_places[:, None, :, None]).clamp(-reach, reach) + reach
        waves = xlnet.dropout(_distance_waves(xlnet, reach, ranks.device))
        # Hidden tokens get a "distance" of their own, whose score is hugely negative.
        distances = distances.masked_fill(hidden, len(waves))

        for layer in xlnet.layer:
            own, content = layer.rel_attn, states[:, :tokens].contiguous()
            if layer is xlnet.layer[-1]:  # no later layer is left to read the content stream
                states, distances = states[:, tokens:], distances[:, :, tokens:]
            query, key, value = (
                _heads(states, own.q),
                _heads(content, own.k),
                _heads(content, own.v),
            )
            for_distance = (query + own.r_r_bias[:, None].to(query.dtype)) @ _heads(waves, own.r).mT
            for_distance = F.pad(for_distance * own.scale, (0, 1), value=-1e4)
            bias = for_distance.gather(3, distances.expand(-1, own.n_head, -1, -1))
            query = query + own.r_w_bias[:, None].to(query.dtype)
            mixed = attend(query, key, value, bias, own.dropout.p * model.training)
            states = layer.ff(
                own.layer_norm(states + own.dropout(F.linear(mixed, own.o.flatten(1))))
            )
        return model.lm_loss(xlnet.dropout(states))


def _distance_waves(xlnet: Any, reach: int, device: torch.device) -> torch.Tensor:
    """XLNet's sine waves for a token `reach` places to the left, and so on to as far right."""
    return xlnet.relative_positional_encoding(reach + 1, reach, device=device)[:, 0]


def _heads(states: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return (states @ weight.flatten(1)).unflatten(-1, weight.shape[1:]).transpose(-2, -3)
