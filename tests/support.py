"""What several test files share."""

import io
import random
import re
import signal
import sys
import sysconfig
import venv
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import nbformat
import numpy as np
import pytest
from datasets import Dataset
from safetensors.numpy import load_file

from nbhelpers.cli.handouts import split_exercise
from nbhelpers.settings import choose_settings
from nbhelpers.training import train
from nbhelpers.training.runs.scores import Scores

TINY = {
    "vocab_size": 1024,
    "block_size": 32,
    "layers": 2,
    "width": 32,
    "heads": 2,
    "feed_forward": 64,
    "batch_size": 8,
    "steps": 10,
    "validation_tokens": 2000,
    "device": "cpu",
    "precision": "fp32",
}
NBHELPERS = [sys.executable, "-m", "nbhelpers"]


def tiny_settings(objective="mlm", **changes):
    return choose_settings(objective, "quick", **TINY | changes)


def tiny_arguments(objective, output, **changes):
    """The command-line form of `tiny_settings`, on the practice corpus."""
    pairs = [part for item in (TINY | changes).items() for part in ("--set", *map(str, item))]
    place = ["--corpus", "practice", "--preset", "quick", "--output", str(output)]
    return ["train", objective, *place, *pairs]


def prose(sentences, seed=0):
    """Sentences of made-up words, of which no long run occurs twice."""
    rng = random.Random(seed)

    def word():
        return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(2))

    def sentence():
        return " ".join(word() for _ in range(rng.randint(5, 16))).capitalize() + "."

    return [sentence() for _ in range(sentences)]


def dataset(*texts):
    return Dataset.from_dict({"text": list(texts)})


def card_example(run):
    """What the example on a model's card prints."""
    card = (run.model_folder / "README.md").read_text("utf-8")
    [(_, code)] = re.findall(r"(`{3,})python\n(.*?)\1", card, re.S)
    with redirect_stdout(io.StringIO()) as printed:
        exec(code.replace("path/to/this/folder", run.model_folder.as_posix()), {})
    return printed.getvalue()


def largest_difference(first_run, second_run):
    files = (next(run.glob("model/*.safetensors")) for run in (first_run, second_run))
    first, second = map(load_file, files)
    assert first.keys() == second.keys()
    return max(np.abs(first[name] - second[name]).max() for name in first)


def linked_environment(folder, left_out):
    """The Python of a new environment, which sees this one's packages but those that match.

    They lie outside it, so its pip can add packages and can never change this environment.
    """
    venv.create(folder / "env", symlinks=True)
    packages = Path(sysconfig.get_path("purelib"))
    links = folder / "links/site-packages"  # datasets knows a library by that name in its path
    links.mkdir(parents=True)
    for entry in packages.iterdir():
        if not re.match(left_out, entry.name):
            (links / entry.name).symlink_to(entry)
    own = folder / "env" / packages.relative_to(sys.prefix)
    (own / "links.pth").write_text(f"import site; site.addsitedir({str(links)!r})", "utf-8")
    return folder / "env" / Path(sys.executable).relative_to(sys.prefix)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def at_step(patch, step, action):
    """Do something to the run's `Scores` as the given step ends."""
    note_step = Scores.note_step

    def hooked(self, loss):
        if self.state.step == step:
            action(self)
        return note_step(self, loss)

    patch.setattr(Scores, "note_step", hooked)


@contextmanager
def stopping_at(step):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        at_step(patch, step, lambda _: signal.raise_signal(signal.SIGINT))
        yield


def train_until_stopped(data, settings, output, step, **parts):
    with stopping_at(step):
        train(data, settings, output, **parts)


def solutions(lesson):
    """The code of each folded solution."""
    cells = nbformat.read(lesson, as_version=4).cells
    folded = (cell.source for cell in cells if "solution" in cell.metadata.get("tags", []))
    return [re.findall(r"```python\n(.*?)\n```", each, re.S)[0] for each in folded]


def exercises(notebook):
    return [cell for cell in notebook.cells if "exercise" in cell.metadata.get("tags", [])]


def with_solutions(lesson):
    notebook = nbformat.read(lesson, as_version=4)
    for cell, solution in zip(exercises(notebook), solutions(lesson), strict=True):
        outline, checking = split_exercise(cell.source)
        cell.source = f"{outline}\n{solution}\n{checking}"
    return notebook
