"""Causal language modelling: predict each token from those before it."""

import numpy as np
from transformers import PreTrainedTokenizerFast

from nbhelpers.batches import Batch
from nbhelpers.models import build_model
from nbhelpers.models.calling import logits_of
from nbhelpers.objectives.shifting import shift

__all__ = ["build_model"]

NAME = "causal language model"
LESSON = "02_gpt2_tensorflow"
SCORED = "every next token of the validation text"
USAGE = """from transformers import pipeline

write = pipeline("text-generation", model="path/to/this/folder")
print(write({prompt!r})[0]["generated_text"])"""
EXTRA_TOKENS = 1  # the last token of a block needs an answer too

plain_logits = logits_of


def training_batch(
    ids: np.ndarray, tokenizer: PreTrainedTokenizerFast, rate: float, rng: np.random.Generator
) -> Batch:
    return shift(ids)


def scoring_batch(ids: np.ndarray, tokenizer: PreTrainedTokenizerFast) -> Batch:
    return shift(ids)
