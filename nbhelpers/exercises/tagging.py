"""Checks for lesson 04."""

from typing import Any

from nbhelpers.exercises.feedback import CORRECT, check, judge_number
from nbhelpers.exercises.functions import judge_function
from nbhelpers.system.storage import read_json
from nbhelpers.training.fine_tuning import FineTunedRun


@check
def precision(answer: Any) -> str:
    return judge_number(
        answer,
        1 / 2,
        "Its recall is 1, since the one real verb was found.",
        {"that is the recall.": 1.0, "that is the accuracy over all three words.": 2 / 3},
    )


@check
def first_token(answer: Any, run: FineTunedRun) -> str:
    if not isinstance(answer, FineTunedRun):
        return "Not yet: the answer is what train_tagger() returns."
    if read_json(answer.folder / "run.json")["request"].get("label_on") != "first":
        return "Not yet: that run reads its tags from the last tokens. Pass label_on='first'."
    last, first = (each.score for each in (run, answer))
    return f"{CORRECT} The score is {first:.1%} on first tokens, and {last:.1%} on last ones."


def _recall(right: list[str], predicted: list[str], tag: str) -> float:
    return sum(a == b == tag for a, b in zip(right, predicted, strict=True)) / right.count(tag)


@check
def recall(answer: Any) -> str:
    right, predicted = (
        ["NOUN", "NOUN", "VERB", "NOUN", "ADJ"],
        ["NOUN", "VERB", "VERB", "ADJ", "ADJ"],
    )
    return judge_function(
        answer,
        _recall,
        [(right, predicted, "NOUN"), (right, predicted, "VERB")],
        "Swap the two lists, and it gives the precision.",
        {
            "that is the precision. Divide by its count in `right`.": lambda a, b, tag: _recall(
                b, a, tag
            ),
            "count only the words where both lists have the tag.": lambda a, b, tag: (
                b.count(tag) / a.count(tag)
            ),
        },
    )
