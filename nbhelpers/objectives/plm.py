"""Permutation language modelling with a stock XLNet: predict some tokens, in a random order."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from transformers import PreTrainedTokenizerFast, XLNetConfig, XLNetLMHeadModel

from nbhelpers.batches import Batch, target_count
from nbhelpers.blocks import PackedCorpus
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation import log_frequencies
from nbhelpers.objectives import masking, neighbours, permutation
from nbhelpers.objectives.attention import attend
from nbhelpers.padding import pad_rows
from nbhelpers.pretrained import load_pretrained
from nbhelpers.settings import Settings

NAME = "XLNet permutation language model"
LESSON = "03_xlnet_permutation"
SCORED = "a fixed 15% of the validation tokens, all hidden at once"
USAGE = """from transformers import AutoModel, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("path/to/this/folder")
model = AutoModel.from_pretrained("path/to/this/folder")
vectors = model(**tokenizer({prompt!r}, return_tensors="pt")).last_hidden_state
print(vectors.shape)  # one text, its tokens, and the model's width"""
EXTRA_TOKENS = 0

NEXT_DOOR = neighbours.Plan(peak_score=6.0)

training_batch = permutation.permute_tokens


def scoring_batch(ids: np.ndarray, tokenizer: PreTrainedTokenizerFast) -> Batch:
    """Every target has rank 1, so none sees another: the questions that masked LM is asked."""
    batch = masking.scoring_targets(ids, tokenizer)
    return permutation.with_ranks(batch, 1, tokenizer.pad_token_id)


def build_config(tokenizer: PreTrainedTokenizerFast, settings: Settings) -> XLNetConfig:
    return XLNetConfig(
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        n_layer=settings.layers,
        d_model=settings.width,
        n_head=settings.heads,
        d_inner=settings.feed_forward,
        dropout=settings.dropout,
        initializer_range=0.025,
        layer_norm_eps=1e-5,
        clamp_len=max(16, settings.block_size // 8),  # beyond this, all distances are just "far"
        # Blocks are shuffled, so a memory of the last batch would be of unrelated text.
        use_mems_train=False,
        use_mems_eval=False,
    )


def build_model(data: PackedCorpus, settings: Settings) -> XLNetLMHeadModel:
    """An untrained model. The same settings always give the same weights."""
    torch.manual_seed(settings.seed)
    model = XLNetLMHeadModel(build_config(data.tokenizer, settings))
    for layer in model.transformer.layer:
        # Pretraining has no segments. At zero, a tokenizer's segment ids do no harm afterwards.
        torch.nn.init.zeros_(layer.rel_attn.seg_embed)
    if settings.head_start:
        give_head_start(model, data.train.token_counts)
    return model


def load_model(folder: Path, settings: Settings) -> XLNetLMHeadModel:
    return load_pretrained(XLNetLMHeadModel, folder, dropout=settings.dropout)


@torch.no_grad()
def give_head_start(model: XLNetLMHeadModel, token_counts: np.ndarray) -> None:
    """Start out knowing how common each token is, with heads that look next door."""
    config, xlnet = model.config, model.transformer
    model.lm_loss.bias.copy_(torch.from_numpy(log_frequencies(token_counts)))
    xlnet.word_embedding.weight.normal_(std=0.7 / config.d_model**0.5)

    # A head adds (query + r_r_bias) . (r applied to a distance's waves) to each score. So a steady
    # bias, and an r that matches one distance's waves, make it favour that distance.
    steady, reach = 3.0, max(map(abs, NEXT_DOOR.offsets))
    waves = _distance_waves(xlnet, reach, torch.device("cpu"))
    is_fast = torch.arange(config.d_model) % (config.d_model // 2) < config.d_model // 8
    for head in range(config.n_head):
        wanted = waves[reach + NEXT_DOOR.offset(head)] * is_fast
        size = NEXT_DOOR.peak_score * config.d_head**0.5 / steady
        for layer in xlnet.layer:
            layer.rel_attn.r_r_bias[head, 0] = steady
            layer.rel_attn.r[:, head, 0] = size * wanted / wanted.square().sum()


def _distance_waves(xlnet: Any, reach: int, device: torch.device) -> torch.Tensor:
    """XLNet's sine waves for a token `reach` places to the left, and so on to as far right."""
    return xlnet.relative_positional_encoding(reach + 1, reach, device=device)[:, 0]


def target_logits(model: XLNetLMHeadModel, batch: Mapping[str, torch.Tensor]) -> torch.Tensor:
    """The stock model's logits at the targets, without the work that no target depends on.

    The two streams share their weights, so they go through each layer as one longer sequence.
    """
    xlnet, ranks, positions = model.transformer, batch["ranks"], batch["positions"]
    (rows, tokens), slots = ranks.shape, positions.shape[1]
    content = xlnet.word_embedding(batch["input_ids"])
    states = xlnet.dropout(torch.cat([content, xlnet.mask_emb.expand(rows, slots, -1)], 1))

    query_ranks = ranks.gather(1, positions)
    sees = [permutation.content_sees(ranks), permutation.query_sees(query_ranks, ranks)]
    hidden = ~torch.cat(sees, 1)[:, None]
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
        query, key, value = _heads(states, own.q), _heads(content, own.k), _heads(content, own.v)
        for_distance = (query + own.r_r_bias[:, None].to(query.dtype)) @ _heads(waves, own.r).mT
        for_distance = F.pad(for_distance * own.scale, (0, 1), value=-1e4)
        bias = for_distance.gather(3, distances.expand(-1, own.n_head, -1, -1))
        query = query + own.r_w_bias[:, None].to(query.dtype)
        mixed = attend(query, key, value, bias, own.dropout.p * model.training)
        states = layer.ff(own.layer_norm(states + own.dropout(F.linear(mixed, own.o.flatten(1)))))
    return model.lm_loss(xlnet.dropout(states))


def _heads(states: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return (states @ weight.flatten(1)).unflatten(-1, weight.shape[1:]).transpose(-2, -3)


def stock_tensors(batch: Batch) -> dict[str, torch.Tensor]:
    arrays = permutation.stock_inputs(batch)
    return {name: torch.tensor(array).contiguous() for name, array in arrays.items()}


class PermutationCollator:
    """A `data_collator` for a stock `XLNetLMHeadModel`, for rows of any lengths, odd or even.

    With no seed, it draws from PyTorch's generator, as DataLoader workers need.
    """

    def __init__(
        self, tokenizer: PreTrainedTokenizerFast, rate: float = 0.25, seed: int | None = None
    ) -> None:
        self.tokenizer, self.rate = tokenizer, rate
        self.rng = None if seed is None else np.random.default_rng(seed)

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        tokenizer, texts = self.tokenizer, []
        for row in rows:
            ids = [int(token) for token in row["input_ids"] if token != tokenizer.pad_token_id]
            # A lone token has nothing to be predicted from, so it gets <cls> for company.
            texts.append(ids + [tokenizer.cls_token_id] * (len(ids) == 1))
        rng = self.rng or np.random.default_rng(int(torch.randint(2**62, ())))
        padded = pad_rows(texts, tokenizer)["input_ids"]
        batch = permutation.permute_tokens(padded, tokenizer, self.rate, rng)
        if not target_count(batch):
            raise NbhelpersError(
                "These rows hold only special tokens, so nothing can be predicted."
            )
        return stock_tensors(batch)
