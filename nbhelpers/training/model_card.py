"""The README.md of a model folder."""

import re
from typing import Any

from nbhelpers.corpus import Corpus
from nbhelpers.objectives import Objective
from nbhelpers.training.report import diagnosis, effort, other_scores, verdict


def as_plain_markdown(text: str) -> str:
    """Escape whatever Markdown or HTML would act on, since names come from the user."""
    return re.sub(r"([\\`*_\[\]<>&#|~$!:@])", r"\\\1", " ".join(text.split()))


def model_card(
    objective: Objective, corpus: Corpus, vocab_size: int, metrics: dict[str, Any]
) -> str:
    settings = metrics["settings"]
    language = f"language: {corpus.language}\n" if corpus.language else ""
    notice = f"\n**{corpus.notice}**\n" if corpus.notice else ""
    credits = "".join(f"- {as_plain_markdown(credit)}\n" for credit in corpus.credits)
    start = settings["start_from"]
    origin = (
        f"Trained further from {as_plain_markdown(start)}" if start else "Pretrained from scratch"
    )
    versions = ", ".join(f"{name} {version}" for name, version in metrics["versions"].items())
    return f"""---
library_name: transformers
{language}tags:
- pretraining-notebooks
---

# {objective.NAME}

{origin} on: {as_plain_markdown(corpus.name)}.
{notice}
It has {metrics["parameters"]:,} parameters, in {settings["layers"]} layers of width \
{settings["width"]}, knows {vocab_size:,} tokens, and was trained on {settings["block_size"]} \
of them at a time.

```python
{objective.USAGE}
```

## Results

| | Loss, in nats a token |
| --- | --- |
| This model | {metrics["validation_loss"]:.3f} |
| Token frequencies alone | {metrics["unigram_loss"]:.3f} |

Both are measured on {objective.SCORED}: {metrics["scored_tokens"]:,} in all.
{" ".join([other_scores(metrics), verdict(metrics)]).strip()}

## Training

{effort(metrics)}
{diagnosis(metrics)}
Seed {settings["seed"]}, on {metrics["hardware"]}, with {versions}.

The training text has {corpus.contents["train"].documents:,} documents and \
{corpus.contents["train"].characters:,} characters.

{credits}
## Limits

This model was made for learning how pretraining works. It reflects its training text, with that
text's errors and biases, and can repeat parts of it.
"""


def fine_tuned_card(name: str, start: str, rows: int, metrics: dict[str, Any]) -> str:
    scores = "".join(f"| {what} | {score:.1%} |\n" for what, score in metrics["scores"].items())
    return f"""---
library_name: transformers
tags:
- pretraining-notebooks
---

# {name}

Fine-tuned from {as_plain_markdown(start)} on {rows:,} rows, for {metrics["steps"]:,} steps, \
with seed {metrics["settings"]["seed"]}.

| On held-out data | |
| --- | --- |
{scores}
This model was made for learning how fine-tuning works, and reflects the data that it was given.
"""
