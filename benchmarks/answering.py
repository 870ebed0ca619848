"""How fast SQuAD features are built, and what a trained reader scores through them."""

import argparse
import time
import timeit
from typing import Any

from nbhelpers.pretrained import auto_tokenizer
from nbhelpers.qa.features import build_windows
from nbhelpers.qa.materials import squad_sample
from nbhelpers.qa.reader import Reader
from nbhelpers.qa.squad import Question
from nbhelpers.system.hub import TRAINED_READER


def bare_call(tokenizer: Any, questions: list[Question]) -> Any:
    return tokenizer(
        [question.text for question in questions],
        [question.context for question in questions],
        max_length=384,
        stride=128,
        truncation="only_second",
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
    )


def usual_loop(tokenizer: Any, questions: list[Question]) -> list[tuple[int, int]]:
    """One batched call, and then a walk through each window's offsets."""
    encoded, labels = bare_call(tokenizer, questions), []
    for row, number in enumerate(encoded["overflow_to_sample_mapping"]):
        (start, end), offsets = questions[number].answers[0], encoded["offset_mapping"][row]
        context = [place for place, text in enumerate(encoded.sequence_ids(row)) if text == 1]
        if offsets[context[0]][0] <= start and end <= offsets[context[-1]][1]:
            first = next(place for place in context if offsets[place][1] > start)
            last = next(place for place in reversed(context) if offsets[place][0] < end)
            labels.append((first, last))
        else:
            labels.append((0, 0))
    return labels


def ours(tokenizer: Any, questions: list[Question]) -> list[tuple[int, int]]:
    windows = build_windows(tokenizer, questions, 384, 128)
    return [window.label for window in windows if window.inputs()]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    questions = [question for question in squad_sample() if question.answers]
    tokenizer = auto_tokenizer(TRAINED_READER)
    if ours(tokenizer, questions) != usual_loop(tokenizer, questions):
        raise SystemExit("The two ways give different labels.")
    for way in (ours, usual_loop, bare_call):
        seconds = min(timeit.repeat(lambda way=way: way(tokenizer, questions), number=1, repeat=3))
        print(f"{way.__name__:10} {seconds:.2f} s for {len(questions):,} questions", flush=True)
    reader, started = Reader.load(TRAINED_READER), time.monotonic()
    scores = reader.scores(questions)
    print(
        {name: round(100 * x, 1) for name, x in scores.items()},
        f"in {time.monotonic() - started:.0f} s",
    )


if __name__ == "__main__":
    main()
