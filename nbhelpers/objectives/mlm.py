"""Masked language modelling with a stock RoBERTa: hide some tokens, and predict them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedTokenizerFast, RobertaConfig, RobertaForMaskedLM

from nbhelpers.batches import Batch
from nbhelpers.blocks import PackedCorpus
from nbhelpers.evaluation import log_frequencies
from nbhelpers.objectives import masking, neighbours
from nbhelpers.objectives.attention import at_positions, attend
from nbhelpers.padding import pad_rows
from nbhelpers.pretrained import load_pretrained
from nbhelpers.settings import Settings

NAME = "RoBERTa masked language model"
LESSON = "01_esperberto"
SCORED = "a fixed 15% of the validation tokens, all hidden at once"
USAGE = """from transformers import pipeline

fill_mask = pipeline("fill-mask", model="path/to/this/folder")
for guess in fill_mask({gap!r}):
    print(guess["sequence"], round(guess["score"], 3))"""
EXTRA_TOKENS = 0

NEXT_DOOR = neighbours.Plan()

training_batch = masking.mask_tokens


def scoring_batch(ids: np.ndarray, tokenizer: PreTrainedTokenizerFast) -> Batch:
    batch = masking.scoring_targets(ids, tokenizer)
    return masking.with_targets_shown_as(batch, tokenizer.mask_token_id)


def build_config(tokenizer: PreTrainedTokenizerFast, settings: Settings) -> RobertaConfig:
    """Sizes come from the settings, and everything about tokens comes from the tokenizer."""
    return RobertaConfig(
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        # RoBERTa numbers its positions from pad_token_id + 1.
        max_position_embeddings=settings.block_size + tokenizer.pad_token_id + 1,
        type_vocab_size=1,
        num_hidden_layers=settings.layers,
        hidden_size=settings.width,
        num_attention_heads=settings.heads,
        intermediate_size=settings.feed_forward,
        hidden_dropout_prob=settings.dropout,
        attention_probs_dropout_prob=settings.dropout,
        initializer_range=0.025,
        layer_norm_eps=1e-5,
    )


def build_model(data: PackedCorpus, settings: Settings) -> RobertaForMaskedLM:
    """An untrained model. The same settings always give the same weights."""
    torch.manual_seed(settings.seed)
    model = RobertaForMaskedLM(build_config(data.tokenizer, settings))
    if settings.head_start:
        give_head_start(model, data.train.token_counts)
    return model


def load_model(folder: Path, settings: Settings) -> RobertaForMaskedLM:
    return load_pretrained(
        RobertaForMaskedLM,
        folder,
        hidden_dropout_prob=settings.dropout,
        attention_probs_dropout_prob=settings.dropout,
    )


@torch.no_grad()
def give_head_start(model: RobertaForMaskedLM, token_counts: np.ndarray) -> None:
    """Start out knowing how common each token is, with heads that look next door."""
    model.lm_head.bias.copy_(torch.from_numpy(log_frequencies(token_counts)))

    width, heads = model.config.hidden_size, model.config.num_attention_heads
    embeddings = model.roberta.embeddings
    words, places = embeddings.word_embeddings.weight, embeddings.position_embeddings.weight
    word_std = 0.7 / width**0.5
    waves = torch.from_numpy(NEXT_DOOR.position_waves(len(places), width, heads, word_std))
    reserved = waves.shape[1]
    words.normal_(std=word_std)[:, :reserved] = 0
    places.zero_()[:, :reserved] = waves
    embeddings.token_type_embeddings.weight.zero_()

    query, key = map(torch.from_numpy, NEXT_DOOR.query_and_key(width, heads))
    for layer in model.roberta.encoder.layer:
        layer.attention.self.query.weight += query
        layer.attention.self.key.weight += key


def target_logits(model: RobertaForMaskedLM, batch: Mapping[str, torch.Tensor]) -> torch.Tensor:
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


class MaskingCollator:
    """Our masking as a `data_collator`, for transformers' Trainer or a DataLoader."""

    def __init__(self, tokenizer: PreTrainedTokenizerFast, rate: float = 0.15) -> None:
        self.tokenizer, self.rate = tokenizer, rate

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        padded = pad_rows(rows, self.tokenizer)
        # Seeded from PyTorch, which gives each DataLoader worker and epoch a stream of its own.
        rng = np.random.default_rng(int(torch.randint(2**62, ())))
        batch = masking.mask_tokens(padded["input_ids"], self.tokenizer, self.rate, rng)
        return {
            "input_ids": torch.from_numpy(batch["input_ids"]),
            "attention_mask": torch.from_numpy(padded["attention_mask"]),
            "labels": torch.from_numpy(masking.labels_in_place(batch)),
        }
