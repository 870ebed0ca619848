"""Masked language modelling: hide some tokens, and predict them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedTokenizerFast

from nbhelpers.batches import Batch
from nbhelpers.models import build_model
from nbhelpers.models.attention import at_positions
from nbhelpers.models.calling import logits_of
from nbhelpers.objectives import masking
from nbhelpers.padding import pad_rows

__all__ = ["MaskingCollator", "build_model"]

NAME = "masked language model"
LESSON = "01_esperberto"
SCORED = "a fixed 15% of the validation tokens, all hidden at once"
USAGE = """from transformers import pipeline

fill_mask = pipeline("fill-mask", model="path/to/this/folder")
for guess in fill_mask({gap!r}):
    print(guess["sequence"], round(guess["score"], 3))"""
EXTRA_TOKENS = 0

training_batch = masking.mask_tokens


def scoring_batch(ids: np.ndarray, tokenizer: PreTrainedTokenizerFast) -> Batch:
    batch = masking.scoring_targets(ids, tokenizer)
    return masking.with_targets_shown_as(batch, tokenizer.mask_token_id)


def plain_logits(model: Any, batch: Mapping[str, torch.Tensor]) -> torch.Tensor:
    return at_positions(logits_of(model, batch), batch["positions"])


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
