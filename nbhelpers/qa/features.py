"""From questions to windows that a model can read, each labelled with its part of the answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from nbhelpers.batches import Batch
from nbhelpers.errors import NbhelpersError
from nbhelpers.qa.squad import Question
from nbhelpers.tokenizer.encoding import Encoder, Frame, Tokens

LONGEST_QUESTION = 64  # tokens, or a quarter of the window if that is less
_CONTEXTS_AT_ONCE = 256


@dataclass(frozen=True, slots=True)
class Window:
    """The arrays are views of a context that its questions share, so a window takes no memory."""

    question: int  # its number in the list
    frame: Frame
    question_ids: np.ndarray
    context_ids: np.ndarray
    offsets: np.ndarray  # the characters of each context token
    first: int  # where the context starts in the row
    cls: int  # where "no answer here" points: not 0 for XLNet
    label: tuple[int, int]  # the answer's first and last position in the row

    def inputs(self) -> Batch:
        return self.frame.inputs([self.question_ids, self.context_ids])

    def characters(self, start: int, end: int) -> tuple[int, int]:
        """The part of the context between two positions of the row, both included."""
        return int(self.offsets[start - self.first, 0]), int(self.offsets[end - self.first, 1])


def build_windows(
    tokenizer: Any, questions: Sequence[Question], max_length: int = 384, stride: int | None = None
) -> list[Window]:
    """Windows that overlap by `stride` tokens: by default a third of their length.

    Each context is tokenized once, and not once for each of its questions.
    """
    encoder = Encoder(tokenizer, literal=True)
    frame, stride = encoder.frames[1], max_length // 3 if stride is None else stride
    slots, is_cls = frame.slots.tolist(), (frame.ids == tokenizer.cls_token_id) & (frame.slots < 0)
    if not is_cls.any():
        raise NbhelpersError("This tokenizer adds no CLS token, where 'no answer' could point.")
    cls_slot, longest = int(is_cls.argmax()), min(LONGEST_QUESTION, max_length // 4)

    groups = [list(g) for _, g in groupby(enumerate(questions), key=lambda item: item[1].context)]
    windows = []
    for start in range(0, len(groups), _CONTEXTS_AT_ONCE):
        some = groups[start : start + _CONTEXTS_AT_ONCE]
        contexts = encoder.with_offsets([group[0][1].context for group in some])
        asked = iter(encoder.ids([question.text for group in some for _, question in group]))
        for group, context in zip(some, contexts, strict=True):
            for number, question in group:
                ids, answer = np.array(next(asked)[:longest], np.int64), _answer(question, context)
                first = slots.index(1) - 1 + len(ids)
                for part in frame.windows(len(ids), len(context.ids), max_length, stride):
                    seen = context.ids[part]
                    cls = cls_slot + (len(ids) + len(seen) - 2) * (cls_slot > slots.index(1))
                    label = (cls, cls)
                    if answer and part.start <= answer[0] and answer[1] < part.stop:
                        label = (first + answer[0] - part.start, first + answer[1] - part.start)
                    offsets = context.offsets[part]
                    windows.append(Window(number, frame, ids, seen, offsets, first, cls, label))
    return windows


def _answer(question: Question, context: Tokens) -> tuple[int, int] | None:
    """The first and last token of the first answer."""
    if not question.answers:
        return None
    start, end = question.answers[0]
    first = int(context.offsets[:, 1].searchsorted(start, side="right"))
    last = int(context.offsets[:, 0].searchsorted(end)) - 1
    if last < first:
        raise NbhelpersError(f"Question {question.id}: the tokenizer drops all of its answer.")
    return first, last
