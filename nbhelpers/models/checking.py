"""Trying a model before it is trained, for the faults that would otherwise go unnoticed."""

import tempfile
from typing import Any

import numpy as np

from nbhelpers.errors import NbhelpersError
from nbhelpers.models.calling import is_keras, numpy_logits
from nbhelpers.system.quiet import quiet_transformers
from nbhelpers.tokenizer import tokenizer_fingerprint

SEES_TARGETS = (
    "This model can see its targets: its logits at position {seen} changed when only later tokens "
    "did. In causal LM the next token is the answer, so it would learn to copy, reach a wonderful "
    "loss, and be unable to write. Give its attention a causal mask, which hides all later "
    "positions, and look for anything else that mixes positions, such as BatchNorm."
)
MIXES_ROWS = (
    "This model mixes the rows of a batch: one row's logits changed when only another row did. "
    "Its attention may run along the wrong axis. PyTorch's layers need batch_first=True."
)


def check_logits(model: Any, ids: np.ndarray, vocab_size: int, is_causal: bool) -> None:
    """`ids` is two rows. Tokens are changed, and whatever should not depend on them is watched."""

    def logits(changed: tuple[Any, Any] | None = None) -> np.ndarray:
        rows = ids.copy()
        if changed:
            rows[changed] = np.where(rows[changed] == 100, 101, 100)
        if not is_keras(model):
            import torch

            torch.manual_seed(0)  # the same dropout each time
        return numpy_logits(model, rows)

    usual, tokens = logits(), ids.shape[1]
    if usual.shape[:2] != ids.shape or usual.shape[2] < vocab_size:
        raise NbhelpersError(
            f"For ids of shape {ids.shape}, the model must give logits of shape "
            f"{(*ids.shape, vocab_size)}, one for each token. It gave {usual.shape}."
        )
    tolerance = 1e-3 * usual.std()
    if not is_causal:
        return
    for first in (1, tokens // 2, tokens - 1):
        moved = np.abs(logits((0, slice(first, None))) - usual).max(axis=2) > tolerance
        if moved[0, :first].any():
            raise NbhelpersError(SEES_TARGETS.format(seen=moved[0].argmax()))
        if moved[1].any():
            raise NbhelpersError(MIXES_ROWS)


def check_tokenizer_reloads(config: Any, tokenizer: Any) -> None:
    """For some model types, AutoTokenizer ignores the saved rules and applies that family's."""
    from transformers import AutoTokenizer  # only now, as it loads PyTorch

    with tempfile.TemporaryDirectory() as folder, quiet_transformers():
        config.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        reloaded = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if tokenizer_fingerprint(reloaded) != tokenizer_fingerprint(tokenizer):
        raise NbhelpersError(
            f"{config.model_type} cannot be trained with this tokenizer: for that type, "
            f"AutoTokenizer always builds a {type(reloaded).__name__}, which cuts text by its own "
            "rules. The saved model would get other ids than it was trained on."
        )
