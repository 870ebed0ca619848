"""Text, tokens and predictions, laid out for reading."""

import inspect
import textwrap
from collections.abc import Callable, Iterable
from itertools import cycle
from typing import Any

import numpy as np
from datasets import Dataset
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from transformers import PreTrainedTokenizerFast

from nbhelpers.batches import IGNORED, Batch
from nbhelpers.objectives.masking import labels_in_place
from nbhelpers.tokenizer import readable_tokens
from nbhelpers.views.markup import BLUE, GREEN, GREY, ORANGE, RED, Markup, chip, joined, table

__all__ = ["documents", "fillings", "ids", "masked", "source", "table", "tokens"]


def documents(dataset: Dataset, count: int = 5) -> Markup:
    """A few documents from all over a data set."""
    numbers = np.unique(np.linspace(0, len(dataset), count + 2, dtype=int)[1:-1]).tolist()
    rows = ((f"{n:,}", dataset[n]["text"]) for n in numbers)
    return table(["Number", "Document"], ((n, t[:240] + "…" * (len(t) > 240)) for n, t in rows))


def ids(tokenizer: PreTrainedTokenizerFast, row: Iterable[int]) -> Markup:
    """A row of ids as tokens, with the special ones in grey. A dot stands for a space."""
    row, special = [int(token) for token in row], set(tokenizer.all_special_ids)
    parts = zip(row, readable_tokens(tokenizer, row), cycle([BLUE, GREEN]))
    return joined(chip(text, GREY if token in special else colour) for token, text, colour in parts)


def tokens(tokenizer: PreTrainedTokenizerFast, *texts: str) -> Markup:
    """How the tokenizer cuts each text."""
    rows = [tokenizer(text, add_special_tokens=False)["input_ids"] for text in texts]
    return table(
        ["Text", "Tokens", "Count"],
        ((text, ids(tokenizer, row), len(row)) for text, row in zip(texts, rows, strict=True)),
    )


def masked(tokenizer: PreTrainedTokenizerFast, batch: Batch, row: int = 0) -> Markup:
    """What the model sees, with the right answer written under each target."""
    shown, labels = batch["input_ids"][row], labels_in_place(batch)[row]
    answers = readable_tokens(tokenizer, np.where(labels == IGNORED, shown, labels))
    chips = []
    for token, label, text, answer in zip(
        shown, labels, readable_tokens(tokenizer, shown), answers, strict=True
    ):
        colour = ORANGE if token == tokenizer.mask_token_id else GREEN if token == label else RED
        chips.append(chip(text) if label == IGNORED else chip(text, colour, answer))
    return joined(chips)


def fillings(fill_mask: Callable[..., Any], prompts: Iterable[str], count: int = 5) -> Markup:
    """A fill-mask pipeline's best guesses, with their probabilities."""

    def guesses(prompt: str) -> Markup:
        best = fill_mask(prompt, top_k=count)
        return joined(chip(guess["token_str"], BLUE, f"{guess['score']:.0%}") for guess in best)

    return table(["Prompt", "Best guesses"], ((prompt, guesses(prompt)) for prompt in prompts))


def source(helper: Any) -> Markup:
    """A helper's code, exactly as it runs."""
    code = textwrap.dedent(inspect.getsource(helper))
    formatter = HtmlFormatter(noclasses=True, prestyles="color:#222;padding:8px;overflow:auto")
    return Markup(highlight(code, PythonLexer(), formatter), code)
