"""What lesson 06 works with at each preset: questions, a model to fine-tune, and a good reader."""

import random
from dataclasses import dataclass, field
from typing import Any

from nbhelpers.corpus.downloads import fetch_all, or_else_offline, pinned_files
from nbhelpers.qa import practice
from nbhelpers.qa.squad import Question, from_hub_rows, read_squad
from nbhelpers.settings import choose_settings
from nbhelpers.system.hub import FULL_ENCODER, SMALL_ENCODER, TRAINED_READER, load_data_set
from nbhelpers.system.model_files import ModelName, model_folder

SYNTHETIC = "these are synthetic passages of our own, with a tiny model. Its scores mean little."
TEST_QUESTIONS = 300


@dataclass(frozen=True)
class Materials:
    description: str
    train: list[Question]
    test: list[Question]
    start: ModelName
    options: dict[str, Any]  # for train_reader
    other_readers: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        counts = f"{len(self.train):,} questions to train on, and {len(self.test):,} to test on."
        return f"{self.description}\n{counts}"


def lesson_materials(preset: str | None = None, steps: int | None = None) -> Materials:
    materials = _for_preset(choose_settings("mlm", preset).preset)
    if steps is not None:
        materials.options.update(steps=steps, minutes=None)
    return materials


def _for_preset(preset: str) -> Materials:
    if preset == "quick":
        return _synthetic(f"At the quick preset {SYNTHETIC}")
    if preset == "full":
        return from_hub("rajpurkar/squad_v2")
    notice = f"There is no connection, so {SYNTHETIC}"
    return or_else_offline(_workshop, lambda: _synthetic(notice), notice)


def squad_sample() -> list[Question]:
    return read_squad(fetch_all(pinned_files("squad"))[0])


def split_by_article(questions: list[Question]) -> tuple[list[Question], list[Question]]:
    """Every fourth article is held out, since questions on one article share their passages."""
    held_out = set(list(dict.fromkeys(question.article for question in questions))[::4])
    train = [question for question in questions if question.article not in held_out]
    return train, [question for question in questions if question.article in held_out]


def _workshop() -> Materials:
    train, test = split_by_article(squad_sample())
    for name in (SMALL_ENCODER, TRAINED_READER):
        model_folder(name)
    return Materials(
        f"Part of SQuAD 2.0's development set, and the small pretrained model {SMALL_ENCODER}.",
        # Given questions with no answer too, a brief run would learn only to say "no answer".
        [question for question in train if question.answers],
        random.Random(0).sample(test, TEST_QUESTIONS),
        SMALL_ENCODER,
        # With such small batches and no bf16, Muon would take as long as the rest of a step.
        {"minutes": 2, "max_length": 192, "muon": False},
        {"DistilBERT": TRAINED_READER},
    )


def from_hub(name: str) -> Materials:
    splits = load_data_set(name)
    train, test = (from_hub_rows(splits[split]) for split in ("train", "validation"))
    options = {"batch_size": 32, "dropout": 0.1}
    return Materials(f"All of SQuAD 2.0, and {FULL_ENCODER}.", train, test, FULL_ENCODER, options)


def _synthetic(description: str) -> Materials:
    options = {"steps": 200, "batch_size": 16, "learning_rate": 3e-3}
    return Materials(
        description, *split_by_article(practice.questions(200)), practice.tiny_model(), options
    )
