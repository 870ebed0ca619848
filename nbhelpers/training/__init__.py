"""Step five: training. All but the engines is shared by both frameworks."""

from nbhelpers.training.preparing import prepare
from nbhelpers.training.pretraining import train
from nbhelpers.training.runs.report import Run

__all__ = ["Run", "prepare", "train"]
