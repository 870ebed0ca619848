"""The three kinds of labelled data, and what each does in its own way."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from nbhelpers.errors import NbhelpersError
from nbhelpers.setting_types import require_choice
from nbhelpers.system.versions import require

NAMES = ("tags", "classes", "answers")


@dataclass(frozen=True)
class LabelledTask:
    read: Callable[..., Sequence[Any]]  # a file's examples
    train: Callable[..., Any]
    user: Any  # the class that puts such a model to work
    together: Callable[[Any], Hashable]  # examples that must be on one side of a split
    kind: Callable[[Any], str] = lambda example: ""  # each kind gets its share of a split


def task_named(name: str) -> LabelledTask:
    """Imported only now, since all three need PyTorch."""
    require_choice("The task", name, NAMES)
    require("torch")
    from nbhelpers.classifying import classifier
    from nbhelpers.classifying.reading import read_labelled
    from nbhelpers.qa import reader
    from nbhelpers.qa.squad import read_squad
    from nbhelpers.tagging import tagger
    from nbhelpers.tagging.reading import read_tagged

    return {
        "tags": LabelledTask(read_tagged, tagger.train_tagger, tagger.Tagger, tagger.sentence_key),
        "classes": LabelledTask(
            read_labelled,
            classifier.train_classifier,
            classifier.Classifier,
            classifier.text_key,
            attrgetter("label"),
        ),
        "answers": LabelledTask(
            read_squad, reader.train_reader, reader.Reader, attrgetter("context")
        ),
    }[name]


def reading_options(
    task: str, column: str | None, label: str | None, encoding: str, known: Sequence[str] = ()
) -> dict[str, Any]:
    if task == "classes":
        return {"column": column, "label": label, "encoding": encoding, "known": known}
    if column or (label and (task == "answers" or not str(label).isdigit())):
        raise NbhelpersError(
            "--column and --label name the columns of classes. For tags, --label is a column's "
            "number, and answers take neither."
        )
    return {"encoding": encoding} | ({"tag_column": int(label)} if label else {})
