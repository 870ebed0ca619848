"""Text, tokens and predictions, laid out for reading."""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from datasets import Dataset
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from transformers import PreTrainedTokenizerFast

from nbhelpers.batches import IGNORED, Batch
from nbhelpers.display.markup import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    Markup,
    as_markup,
    chip,
    joined,
    table,
)
from nbhelpers.display.markup import passage as passage
from nbhelpers.objectives.masking import labels_in_place
from nbhelpers.system.quiet import quiet_transformers
from nbhelpers.tokenizer import readable_tokens
from nbhelpers.tokenizer.display import BROKEN
from nbhelpers.tokenizer.styles import special_ids
from nbhelpers.training.runs.live_plot import samples as samples


def documents(dataset: Dataset, count: int = 5) -> Markup:
    """A few documents from all over a data set."""
    numbers = np.unique(np.linspace(0, len(dataset), count + 2, dtype=int)[1:-1]).tolist()
    rows = ((f"{n:,}", dataset[n]["text"]) for n in numbers)
    return table(["Number", "Document"], ((n, t[:240] + "…" * (len(t) > 240)) for n, t in rows))


def ids(tokenizer: PreTrainedTokenizerFast, row: Iterable[int]) -> Markup:
    """A row of ids as tokens, with the special ones in grey. A dot stands for a space."""
    row, special = [int(token) for token in row], set(special_ids(tokenizer))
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


def shifted(tokenizer: PreTrainedTokenizerFast, batch: Batch, count: int = 6) -> Markup:
    """The first few questions that one row of a causal batch asks."""
    inputs, targets = batch["input_ids"][0, :count], batch["targets"][0, :count]
    rows = (
        (ids(tokenizer, inputs[:seen]), chip(answer, ORANGE))
        for seen, answer in enumerate(readable_tokens(tokenizer, targets), 1)
    )
    return table(["Having read", "predict"], rows)


def order(words: Sequence[str], positions: Sequence[int]) -> Markup:
    """A factorisation order, a turn at a time: what is known, and what is asked for."""

    def turn(number: int) -> Markup:
        chips = [chip(word, BLUE) for word in words]
        for later in positions[number + 1 :]:
            chips[later] = chip(" " * len(words[later]))
        chips[positions[number]] = chip("?".center(len(words[positions[number]])), ORANGE)
        return joined(chips)

    rows = ((n + 1, turn(n), words[position]) for n, position in enumerate(positions))
    return table(["Turn", "The model knows", "Answer"], rows)


def targets_in_order(tokenizer: PreTrainedTokenizerFast, batch: Batch, row: int = 0) -> Markup:
    """A row of a permutation batch, with each target's turn written beside it."""
    turns = (str(rank) if rank else "" for rank in batch["ranks"][row])
    return labelled(tokenizer, batch["input_ids"][row], turns)


def mistakes(
    examples: Sequence[Any], chances: np.ndarray, labels: Sequence[str], count: int = 6
) -> Markup:
    """The texts that a classifier was surest of, and got wrong."""
    surest = ((n, labels[chances[n].argmax()]) for n in np.argsort(-chances.max(axis=1)))
    rows = [
        (examples[n].text[:300], examples[n].label, chip(guess, RED, f"{chances[n].max():.0%}"))
        for n, guess in surest
        if guess != examples[n].label
    ]
    return table(["Text", "Its label", "The model said"], rows[:count])


def fillings(fill_mask: Callable[..., Any], prompts: Iterable[str], count: int = 5) -> Markup:
    """A fill-mask pipeline's best guesses, with their probabilities."""

    def guesses(prompt: str) -> Markup:
        # A token may be part of a character, and is then no answer that anyone could read.
        best = [g for g in fill_mask(prompt, top_k=40 * count) if BROKEN not in g["token_str"]]
        return joined(
            chip(guess["token_str"], BLUE, f"{guess['score']:.0%}") for guess in best[:count]
        )

    return table(["Prompt", "Best guesses"], ((prompt, guesses(prompt)) for prompt in prompts))


def long_fillings(model: Any, tokenizer: PreTrainedTokenizerFast, prompts: Iterable[str]) -> Markup:
    """A permutation model's guesses at gaps of several tokens: made all at once, and in turn."""
    from nbhelpers.infilling import fill_gap, fill_gap_at_once

    def row(prompt: str) -> list[object]:
        in_turn = (chip(text, BLUE, f"{p:.1%}") for text, p in fill_gap(model, tokenizer, prompt))
        return [prompt, chip(fill_gap_at_once(model, tokenizer, prompt), RED), joined(in_turn)]

    return table(["Prompt", "All at once", "In turn: the best three"], map(row, prompts))


def tagged(words: Sequence[str], true: Sequence[str], predicted: Sequence[str] = ()) -> Markup:
    """Words with their tags. A wrong prediction is red, with the right tag in brackets."""
    colours = {"NOUN": BLUE, "PROPN": BLUE, "VERB": GREEN, "AUX": GREEN, "ADJ": ORANGE}
    return joined(
        chip(word, colours.get(tag, BLUE if "-" in tag else GREY), tag * (tag != "O"))
        if tag == guess
        else chip(word, RED, f"{guess} ({tag})")
        for word, tag, guess in zip(words, true, predicted or true, strict=True)
    )


def labelled(
    tokenizer: PreTrainedTokenizerFast, row: Iterable[int], labels: Iterable[str]
) -> Markup:
    """Tokens, with a label beside those that have one."""
    parts = zip(readable_tokens(tokenizer, row), labels, strict=True)
    return joined(chip(text, ORANGE if label else GREY, label) for text, label in parts)


def windows(tokenizer: PreTrainedTokenizerFast, of_a_question: Iterable[Any]) -> Markup:
    """A question's windows, with the two labelled positions of each."""

    def row(window: Any) -> Markup:
        ids, ends = (
            window.inputs()["input_ids"],
            dict(zip(("start", "end"), window.label, strict=True)),
        )
        labels = (", ".join(end for end in ends if ends[end] == n) for n in range(len(ids)))
        return labelled(tokenizer, ids, labels)

    return table(["Window", "Tokens"], enumerate(map(row, of_a_question)))


def outcomes(calls: Mapping[str, Callable[[Any], Any]], **subjects: Any) -> Markup:
    """What each call gives for each subject: its result, or its error."""

    def outcome(call: Callable[[Any], Any], subject: Any) -> Markup:
        try:
            with quiet_transformers():
                return as_markup(textwrap.shorten(repr(call(subject)), 110))
        except Exception as error:
            return joined([chip(type(error).__name__, RED), textwrap.shorten(str(error), 90)])

    rows = ([name, *(outcome(call, s) for s in subjects.values())] for name, call in calls.items())
    return table(["", *subjects], rows)


def source(*helpers: Any) -> Markup:
    """Helpers' code, exactly as it runs."""
    code = "\n".join(textwrap.dedent(inspect.getsource(helper)) for helper in helpers)
    # With both colours given, it is legible in a dark theme too.
    style = "color:#222;background:#f8f8f8;padding:8px;font-family:monospace"
    style += ";white-space:pre;overflow:auto"  # JupyterLab would break a long line in mid-word
    formatter = HtmlFormatter(noclasses=True, prestyles=style)
    return Markup(highlight(code, PythonLexer(), formatter), code)
