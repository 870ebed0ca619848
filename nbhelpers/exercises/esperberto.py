"""Checks for lesson 01."""

import math
from collections import Counter
from itertools import pairwise
from typing import Any

from transformers import PreTrainedTokenizerFast

from nbhelpers.exercises.feedback import CORRECT, check, judge_number
from nbhelpers.exercises.functions import judge_function
from nbhelpers.training import Run


@check
def tokens_per_word(answer: Any, tokenizer: PreTrainedTokenizerFast, text: str) -> str:
    tokens, words = len(tokenizer.tokenize(text)), len(text.split())
    framed = len(tokenizer(text)["input_ids"])
    return judge_number(
        answer,
        tokens / words,
        f"That is {tokens} tokens for {words} words.",
        {
            "you counted <s> and </s> too. Pass add_special_tokens=False.": framed / words,
            "that is words per token. Turn the fraction over.": words / tokens,
            "that is the number of tokens. Divide it by the number of words.": tokens,
            "len(text) counts characters. text.split() gives the words.": tokens / len(text),
        },
    )


@check
def loss_of_three(answer: Any) -> str:
    probabilities = (0.5, 0.25, 0.001)
    loss = -sum(map(math.log, probabilities)) / 3
    return judge_number(
        answer,
        loss,
        "The one bad guess makes up over three quarters of it.",
        {
            "a loss is minus the logarithm, so it is positive.": -loss,
            "that is the sum. The loss is the mean over the targets.": 3 * loss,
            "that is in bits. Nats use the natural logarithm.": loss / math.log(2),
            "that uses base 10. Nats use the natural logarithm.": loss / math.log(10),
            "take the logarithms first, and then the mean.": -math.log(sum(probabilities) / 3),
        },
    )


@check
def no_head_start(answer: Any, run: Run) -> str:
    if not isinstance(answer, Run):
        return "Not yet: the answer is what train() returns."
    ours, theirs = run.metrics["settings"], answer.metrics["settings"]
    changed = [name for name in ours if ours[name] != theirs[name]]
    if changed != ["head_start"]:
        return f"Not yet: change head_start and nothing else. You changed {changed or 'nothing'}."
    before, after = (each.metrics["validation_loss"] for each in (run, answer))
    return f"{CORRECT} The loss is {before:.2f} with the head start, and {after:.2f} without it."


def _commonest_pair(tokens: list[str], step: int = 1) -> tuple[str, str]:
    return Counter(list(pairwise(tokens))[::step]).most_common(1)[0][0]


@check
def commonest_pair(answer: Any) -> str:
    return judge_function(
        answer,
        _commonest_pair,
        [(list("xabyabzab"),), (["la", "k", "a", "t", "o", "t", "o", "a", "a"],)],
        "BPE joins that pair into a new token, and counts again.",
        {
            "pairs overlap: every token but the last begins one.": lambda x: _commonest_pair(x, 2),
            "return the two tokens as a pair, and not joined.": lambda x: "".join(
                _commonest_pair(x)
            ),
            "return the pair alone, without its count.": lambda x: Counter(pairwise(x)).most_common(
                1
            )[0],
        },
    )
