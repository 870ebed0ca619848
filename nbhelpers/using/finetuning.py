"""From a pretrained model and a labelled file to a model for that task."""

import math
import os
from collections.abc import Sequence
from typing import Any

from nbhelpers.models.configs import sizes_of
from nbhelpers.system.model_files import ModelName, model_folder, read_config
from nbhelpers.training.held_out import hold_out
from nbhelpers.using.tasks import reading_options, task_named

PASSES = 3
FEWEST_STEPS, MOST_STEPS = 150, 2000
LARGE_VOCABULARY = 20_000

type Examples = str | os.PathLike[str] | Sequence[Any]  # a file, or what its reader returns


def finetune(
    task: str,
    start: Any,
    train: Examples,
    test: Examples | None = None,
    *,
    output: str | os.PathLike[str] | None = None,
    column: str | None = None,
    label: str | None = None,
    encoding: str = "utf-8",
    **changes: Any,
) -> Any:
    """Teach `start`, which is a run, a folder or a Hub name, "tags", "classes" or "answers".

    With no `test`, a fifth of `train` is held out. The same call resumes or reloads the run.
    """
    kind, start = task_named(task), getattr(start, "folder", start)

    def read(given: Examples, known: Sequence[str] = ()) -> Sequence[Any]:
        if not isinstance(given, str | os.PathLike):
            return given
        return kind.read(given, **reading_options(task, column, label, encoding, known))

    examples = read(train)
    held_out: Sequence[Any]
    if test is None:
        examples, held_out = hold_out(examples, kind.together, kind.kind)
        print(
            f"{len(held_out):,} examples are held out to test on, and {len(examples):,} are left."
        )
    else:
        held_out = read(test, sorted(set(map(kind.kind, examples))))
    changes = {name: value for name, value in changes.items() if value is not None}
    usual = _suiting(start, len(examples), changes)
    return kind.train(start, examples, held_out, output=output, **usual | changes)


def _suiting(start: ModelName, examples: int, changes: dict[str, Any]) -> dict[str, Any]:
    """What depends on the model and on the amount of data."""
    sizes = sizes_of(str(start), read_config(model_folder(start, weights=False)))
    usual: dict[str, Any] = {"batch_size": 16}
    if not changes.keys() & {"steps", "minutes", "passes"}:
        steps = math.ceil(PASSES * examples / usual["batch_size"])
        usual["steps"] = min(max(steps, FEWEST_STEPS), MOST_STEPS)
    if sizes["width"] >= 384:  # Muon's products would take as long as the rest of a step
        rate = 3e-4 * (384 / sizes["width"]) ** 2 * min(1, 6 / sizes["layers"]) ** 0.5
        usual |= {"muon": False, "learning_rate": rate}
    # A small file shows few of a large vocabulary's tokens, and would pull them from the rest.
    if sizes["vocab_size"] > LARGE_VOCABULARY and changes.get("pretrained", True):
        usual["embedding_rate"] = 0
    return usual
