"""Filling the gaps in a text of any length, with a masked or a permutation model."""

import re
from itertools import islice
from typing import Any

import numpy as np

from nbhelpers.decoding import Strategy
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation.loaded import Loaded
from nbhelpers.evaluation.rows import Row, as_batch
from nbhelpers.models.calling import as_tensors, device_of, is_keras, keras_target_logits
from nbhelpers.tokenizer.display import BROKEN
from nbhelpers.tokenizer.encoding import Encoder
from nbhelpers.tokenizer.styles import special_ids

GAP = re.compile(r"(?i:<mask>|\[mask\])|_{3,}")
MOST_GAPS = 100

type Guess = tuple[str, float]  # a token's text, and its probability


def fill_gaps(loaded: Loaded, text: str, count: int = 5) -> tuple[str, list[list[Guess]]]:
    """The text filled in, and each gap's best guesses. A gap knows the fillings to its left."""
    tokenizer, parts = loaded.tokenizer, GAP.split(text)
    if not 1 < len(parts) <= MOST_GAPS + 1:
        raise NbhelpersError(
            f"This model fills gaps, so the text needs from 1 to {MOST_GAPS} of them, each "
            "written as <mask> or ___."
        )
    encoder = Encoder(tokenizer)
    tokens = encoder.tokens(tokenizer.mask_token.join(parts)).ids
    frame, guesses = encoder.frames[0], []
    room = loaded.context - frame.special_count
    for gap in np.flatnonzero(tokens == tokenizer.mask_token_id).tolist():
        start = max(0, min(gap - room // 2, len(tokens) - room))
        window = tokens[start : start + room]
        row = Row.framed(frame, window, np.flatnonzero(window == tokenizer.mask_token_id))
        chances = Strategy().probabilities(_first_logits(loaded, row))
        chances[special_ids(tokenizer)] = 0
        ranked = ((int(n), _as_written(tokenizer, int(n))) for n in np.argsort(-chances))
        # A token may be a space or part of a character, which is no answer that anyone could read.
        best = list(islice(((n, x) for n, x in ranked if x.strip() and BROKEN not in x), count))
        tokens[gap] = best[0][0]
        guesses.append([(piece, float(chances[n])) for n, piece in best])
    filled = parts[0]
    for (piece, _), after in zip((each[0] for each in guesses), parts[1:], strict=True):
        filled = (filled.rstrip(" ") + piece if filled else piece.lstrip()) + after
    return filled, [[(piece.strip(), chance) for piece, chance in each] for each in guesses]


def _as_written(tokenizer: Any, token: int) -> str:
    """With its space, if it begins a word. Decoding a token alone would hide that."""
    before = tokenizer("a", add_special_tokens=False)["input_ids"]
    return str(tokenizer.decode([*before, token])[len(tokenizer.decode(before)) :])


def _first_logits(loaded: Loaded, row: Row) -> np.ndarray:
    batch, model = as_batch(loaded, [row]), loaded.model
    if is_keras(model):
        return np.asarray(keras_target_logits(model, batch))[0, 0, : len(loaded.tokenizer)]

    import torch

    with torch.no_grad():
        logits = loaded.logits(model.eval(), as_tensors(batch, device_of(model)))
    return np.asarray(logits[0, 0, : len(loaded.tokenizer)].float().cpu())
