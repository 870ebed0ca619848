"""What several test files share."""

import sys

import numpy as np
from datasets import Dataset
from safetensors.numpy import load_file

from nbhelpers.settings import choose_settings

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


def dataset(*texts):
    return Dataset.from_dict({"text": list(texts)})


def largest_difference(first_run, second_run):
    first, second = (load_file(run / "model/model.safetensors") for run in (first_run, second_run))
    assert first.keys() == second.keys()
    return max(np.abs(first[name] - second[name]).max() for name in first)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
