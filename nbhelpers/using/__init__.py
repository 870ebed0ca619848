"""Judging a model and putting it to work. Each command is one of these functions."""

from nbhelpers.using.comparing import compare
from nbhelpers.using.evaluating import evaluate
from nbhelpers.using.finetuning import finetune
from nbhelpers.using.predicting import predict
from nbhelpers.using.zipping import download

__all__ = ["compare", "download", "evaluate", "finetune", "predict"]
