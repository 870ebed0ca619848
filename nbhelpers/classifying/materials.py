"""What lesson 10 works with: a table of labelled texts, a file of names, and a model."""

import csv
import random
import re
from dataclasses import dataclass
from pathlib import Path

from nbhelpers.corpus.downloads import fetch_all, or_else_offline, pinned_files
from nbhelpers.qa import practice
from nbhelpers.scripts import WORD
from nbhelpers.settings import choose_settings
from nbhelpers.system.hub import SMALL_ENCODER
from nbhelpers.system.model_files import ModelName, model_folder
from nbhelpers.system.storage import cached_folder, file_digest

SYNTHETIC = "these are synthetic passages of our own, with a tiny model. Its scores mean little."
_SENTENCE = re.compile(r"# sent_id = (\w+)-.*\n# text = (.*)")
_SOURCES = {"answers": "Q&A", "weblog": "blog", "reviews": "review"}


@dataclass(frozen=True)
class Materials:
    description: str
    start: ModelName
    texts: Path  # to train on ...
    test_texts: Path  # ... and to test on
    names: Path
    test_names: Path
    steps: int

    def __repr__(self) -> str:
        return self.description


def lesson_materials(preset: str | None = None) -> Materials:
    preset = choose_settings("mlm", preset).preset
    if preset == "quick":
        return _synthetic(f"At the quick preset {SYNTHETIC}")
    notice = f"There is no connection, so {SYNTHETIC}"
    steps = 400 if preset == "full" else 80
    return or_else_offline(lambda: _real(steps), lambda: _synthetic(notice), notice)


def _real(steps: int) -> Materials:
    """The sentences whose names are marked also say what kind of web page they are from."""
    names = fetch_all(pinned_files("english-names"))
    model_folder(SMALL_ENCODER)

    def write(folder: Path) -> None:
        for part, file in zip(("train", "test"), names, strict=True):
            text = file.read_text("utf-8")
            found = [(x, _SOURCES.get(kind, kind)) for kind, x in _SENTENCE.findall(text)]
            rows = [row for row in found if _is_short(row[0]) and len(row[0].split()) >= 8]
            _write_table(folder / f"{part}.csv", rows)
            blocks = (each for each in text.split("\n\n") if _SENTENCE.search(each))
            short = [each for each in blocks if _is_short(_SENTENCE.findall(each)[0][1])]
            (folder / f"{part}.iob2").write_text("\n\n".join(short), "utf-8")

    description = f"Sentences of the English Web Treebank, and the pretrained {SMALL_ENCODER}."
    folder = cached_folder("examples", f"real-{file_digest(Path(__file__))[:16]}", write)
    return _in(folder, description, SMALL_ENCODER, steps)


def _is_short(sentence: str) -> bool:
    """One long sentence, or one web address, would widen its whole batch."""
    return len(sentence) <= 130 and len(WORD.findall(sentence)) <= 24


def _synthetic(description: str) -> Materials:
    def write(folder: Path) -> None:
        asked, rng = practice.questions(120)[::4], random.Random(0)
        for part, some in (("train", asked[:90]), ("test", asked[90:])):
            rows = [(q.context, "bird" if q.article in ("owl", "heron") else "beast") for q in some]
            _write_table(folder / f"{part}.csv", rows)
            tagged = (
                "".join(f"{w} {'B-ANIMAL' if w == q.article else 'O'}\n" for w in q.context.split())
                for q in rng.sample(some, len(some))
            )
            (folder / f"{part}.iob2").write_text("\n".join(tagged), "utf-8")

    folder = cached_folder("examples", f"synthetic-{file_digest(Path(__file__))[:16]}", write)
    return _in(folder, description, practice.tiny_model(), 40)


def _write_table(path: Path, rows: list[tuple[str, str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])


def _in(folder: Path, description: str, start: ModelName, steps: int) -> Materials:
    files = [folder / name for name in ("train.csv", "test.csv", "train.iob2", "test.iob2")]
    return Materials(description, start, files[0], files[1], files[2], files[3], steps)
