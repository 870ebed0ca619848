"""Synthetic passages and questions of our own, and a tiny model for them. No network is needed."""

import random
from pathlib import Path

import torch
from datasets import Dataset
from transformers import RobertaModel

from nbhelpers.models import architecture_of
from nbhelpers.qa.squad import Question
from nbhelpers.settings import choose_settings
from nbhelpers.system.quiet import quiet_transformers
from nbhelpers.system.storage import cached_folder, file_digest
from nbhelpers.tokenizer import save_tokenizer, train_tokenizer

ANIMALS = ["fox", "owl", "otter", "badger", "heron", "hare", "toad", "lynx"]
# A sentence, the question that it answers, and the answers that it may hold.
FACTS = [
    ("The {} lives in {}.", "Where does the {} live?", "a barn,an old oak,a cave,tall grass"),
    ("The {} eats {}.", "What does the {} eat?", "berries,small fish,beetles,roots and seeds"),
    ("The {} wakes at {}.", "When does the {} wake?", "dawn,noon,dusk,midnight"),
    ("The {} has {} young.", "How many young does the {} have?", "two,three,five,seven"),
]


def questions(passages: int) -> list[Question]:
    """Four questions for each passage, one of which it does not answer."""
    rng, made = random.Random(0), []
    for number in range(passages):
        animal, facts = rng.choice(ANIMALS), rng.sample(FACTS, len(FACTS))
        context, spans = "", []
        for sentence, _, answers in facts[:-1]:
            answer = rng.choice(answers.split(","))
            context = f"{context} {sentence.format(animal, answer)}".lstrip()
            spans.append(((context.rindex(answer), context.rindex(answer) + len(answer)),))
        for turn, ((_, question, _), span) in enumerate(zip(facts, [*spans, ()], strict=True)):
            name = f"synthetic-{number}-{turn}"
            made.append(Question(name, question.format(animal), context, span, animal))
    return made


def tiny_model() -> Path:
    """A folder with an untrained RoBERTa, and a tokenizer learned from these passages."""

    def write(folder: Path) -> None:
        settings = choose_settings("mlm", "quick")
        text = Dataset.from_dict({"text": [f"{q.text} {q.context}" for q in questions(50)]})
        tokenizer = train_tokenizer(text, settings)
        save_tokenizer(tokenizer, folder)
        torch.manual_seed(0)
        with quiet_transformers():
            RobertaModel(architecture_of(settings).config(tokenizer, settings)).save_pretrained(
                folder
            )

    return cached_folder("models", file_digest(Path(__file__))[:16], write)
