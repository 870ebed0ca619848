"""Trying out a finished run, in whichever way its objective allows."""

from typing import Any

from nbhelpers.corpus import Corpus, questions
from nbhelpers.evaluation.loaded import load
from nbhelpers.training import Run
from nbhelpers.using import predict
from nbhelpers.views import show


def try_out(run: Run, corpus: Corpus, device: str = "auto") -> Any:
    loaded = load(run, device)
    if loaded.kind == "plm":
        return show.long_fillings(
            loaded.model, loaded.tokenizer, questions.long_gap_prompts(corpus)
        )
    prompts = questions.opening_prompts if loaded.kind == "clm" else questions.gap_prompts
    return predict(loaded, prompts(corpus), temperature=0.7, seed=0)
