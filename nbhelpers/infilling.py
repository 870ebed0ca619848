"""Questioning a permutation model: gaps of several tokens, and a test for leaks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedTokenizerFast

from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation import mean_loss, token_scorer
from nbhelpers.objectives.permutation import in_order
from nbhelpers.objectives.plm import plain_logits, stock_tensors
from nbhelpers.tokenizer.display import BROKEN, readable_text
from nbhelpers.tokenizer.styles import special_ids

Filling = tuple[str, float]  # the gap's text, and its probability


@torch.no_grad()
def log_probabilities(model: Any, ids: Any, order: Sequence[int]) -> torch.Tensor:
    """(rows, targets, vocabulary): each position in `order`, given the context and earlier ones."""
    inputs = stock_tensors(in_order(ids, list(order)))
    logits = model.eval()(**{name: x.to(model.device) for name, x in inputs.items()}).logits
    return logits.float().log_softmax(-1).cpu()


def influence(model: Any, ids: Sequence[int], order: Sequence[int]) -> np.ndarray:
    """(targets, tokens): how far each target's prediction moves when one token is changed."""
    changed = (np.array(ids) + np.eye(len(ids), dtype=int)) % model.config.vocab_size
    before = log_probabilities(model, np.tile(ids, (len(ids), 1)), order)
    return (log_probabilities(model, changed, order) - before).abs().amax(-1).T.numpy()


def fill_gap(
    model: Any, tokenizer: PreTrainedTokenizerFast, prompt: str, count: int = 3, beams: int = 20
) -> list[Filling]:
    """The likeliest fillings of the prompt's masks, each token chosen knowing those before it."""
    ids, gap = _gap(tokenizer, prompt)
    rows, scores = ids[None], torch.zeros(1)
    for turn, position in enumerate(gap):
        following = _ordinary(log_probabilities(model, rows, gap)[:, turn], tokenizer)
        scores, best = (scores[:, None] + following).flatten().topk(max(beams, count))
        parents, tokens = np.divmod(best.numpy(), following.shape[1])
        rows = rows[parents]
        rows[:, position] = tokens
    # In Chinese, say, a few tokens can end in the middle of a character. Whole text comes first.
    ranked = sorted(range(len(rows)), key=lambda n: BROKEN in tokenizer.decode(rows[n, gap]))
    return [
        (readable_text(tokenizer, rows[n, gap]), float(scores[n].exp())) for n in ranked[:count]
    ]


def fill_gap_at_once(model: Any, tokenizer: PreTrainedTokenizerFast, prompt: str) -> str:
    """Each mask's own best guess, made without knowing the others, as a masked LM has to."""
    ids, gap = _gap(tokenizer, prompt)
    orders = ([first, *(other for other in gap if other != first)] for first in gap)
    alone = torch.stack([log_probabilities(model, ids, order)[0, 0] for order in orders])
    return readable_text(tokenizer, _ordinary(alone, tokenizer).argmax(-1))


def gap_losses(model: Any, rows: np.ndarray, length: int = 3) -> dict[str, float]:
    """The loss on the true tokens of a gap in the middle of each row, asked for in both ways."""
    start = (rows.shape[1] - length) // 2
    in_turn = in_order(rows, list(range(start, start + length)))
    at_once = in_turn | {"ranks": in_turn["ranks"].clip(max=1)}
    score = token_scorer(model, plain_logits)
    return {"all at once": mean_loss(score, at_once, 16), "in turn": mean_loss(score, in_turn, 16)}


def _gap(tokenizer: PreTrainedTokenizerFast, prompt: str) -> tuple[np.ndarray, list[int]]:
    """The masks only mark the places: no target can see what stands at its own position."""
    ids = np.array(tokenizer(prompt)["input_ids"])
    if not (gap := np.flatnonzero(ids == tokenizer.mask_token_id).tolist()):
        raise NbhelpersError(f"The prompt needs a {tokenizer.mask_token} for each token to fill.")
    return ids, gap


def _ordinary(scores: torch.Tensor, tokenizer: PreTrainedTokenizerFast) -> torch.Tensor:
    return scores.index_fill(-1, torch.tensor(special_ids(tokenizer)), -torch.inf)
