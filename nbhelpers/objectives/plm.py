"""Permutation language modelling: predict some tokens, in a random order."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedTokenizerFast

from nbhelpers.batches import Batch, target_count
from nbhelpers.errors import NbhelpersError
from nbhelpers.models import build_model
from nbhelpers.objectives import masking, permutation
from nbhelpers.padding import pad_rows

__all__ = ["PermutationCollator", "build_model"]

NAME = "permutation language model"
LESSON = "03_xlnet_permutation"
SCORED = "a fixed 15% of the validation tokens, all hidden at once"
USAGE = """from transformers import AutoModel, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("path/to/this/folder")
model = AutoModel.from_pretrained("path/to/this/folder")
vectors = model(**tokenizer({prompt!r}, return_tensors="pt")).last_hidden_state
print(vectors.shape)  # one text, its tokens, and the model's width"""
EXTRA_TOKENS = 0

training_batch = permutation.permute_tokens


def scoring_batch(ids: np.ndarray, tokenizer: PreTrainedTokenizerFast) -> Batch:
    """Every target has rank 1, so none sees another: the questions that masked LM is asked."""
    batch = masking.scoring_targets(ids, tokenizer)
    return permutation.with_ranks(batch, 1, tokenizer.pad_token_id)


def plain_logits(model: Any, batch: Mapping[str, torch.Tensor]) -> torch.Tensor:
    """The model has to take XLNet's masks, since they are what says the order."""
    inputs = stock_tensors({name: tensor.cpu().numpy() for name, tensor in batch.items()})
    del inputs["labels"]
    return model(**{name: x.to(batch["ranks"].device) for name, x in inputs.items()}).logits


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
