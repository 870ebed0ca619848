"""The README.md of a model folder."""

import re
from typing import Any

from transformers import PreTrainedTokenizerFast

from nbhelpers.corpus import Corpus, questions
from nbhelpers.objectives import objective_named
from nbhelpers.training.runs.report import (
    against_baseline,
    diagnosis,
    effort,
    other_scores,
    verdict,
)

TAGGER_USAGE = """from transformers import pipeline

tag = pipeline("token-classification", model="path/to/this/folder", aggregation_strategy="simple")
for found in tag({prompt!r}):
    print(found["word"], found["entity_group"])"""
WEIGHTS_ALONE = (
    "This is its author's own model, and only its weights are here, in `weights.safetensors`. "
    "They need the author's code.\n"
)


def as_plain_markdown(text: str) -> str:
    """Escape whatever Markdown or HTML would act on, since names come from the user."""
    return re.sub(r"([\\`*_\[\]<>&#|~$!:@])", r"\\\1", " ".join(text.split()))


def _usage(code: str, tokenizer: Any) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    example = f"{fence}python\n{code}\n{fence}\n\n" if code else ""
    warning = (
        "Load the tokenizer with `AutoTokenizer`. `RobertaTokenizer`, `GPT2Tokenizer`, "
        "`XLNetTokenizer` and their like cut text by their own rules, and can give other ids than "
        "this model was trained on.\n"
    )
    return example + warning * (type(tokenizer) is PreTrainedTokenizerFast)


def model_card(
    title: str, corpus: Corpus, tokenizer: Any, is_stock: bool, metrics: dict[str, Any]
) -> str:
    settings = metrics["settings"]
    objective = objective_named(settings["objective"])
    phrase = questions.common_phrase(corpus)
    mask = tokenizer.mask_token or ""
    gap = questions.with_gap(phrase.replace(mask, ""), mask)
    usage = _usage(objective.USAGE.format(prompt=phrase, gap=gap), tokenizer)
    shape = f", in {settings['layers']} layers of width {settings['width']}"
    if "model" in metrics["own_parts"]:  # the settings did not build it
        shape, usage = "", usage if is_stock else WEIGHTS_ALONE
    library = "library_name: transformers\n" * is_stock
    own = [part for part in metrics["own_parts"] if part != "model"]
    own_parts = f"It was trained with its author's own {' and '.join(own)}.\n" * bool(own)
    language = f"language: {corpus.language}\n" if corpus.language else ""
    notice = f"\n**{corpus.notice}**\n" if corpus.notice else ""
    credits = "".join(f"- {as_plain_markdown(credit)}\n" for credit in corpus.credits)
    start = settings["start_from"]
    origin = (
        f"Trained further from {as_plain_markdown(start)}" if start else "Pretrained from scratch"
    )
    versions = ", ".join(f"{name} {version}" for name, version in metrics["versions"].items())
    return f"""---
{library}{language}tags:
- pretraining-notebooks
---

# {as_plain_markdown(title)} {objective.NAME}

{origin} on: {as_plain_markdown(corpus.name)}.
{notice}
It has {metrics["parameters"]:,} parameters{shape}, knows {len(tokenizer):,} tokens, and was \
trained on {settings["block_size"]} of them at a time.

{usage}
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
{own_parts}Seed {settings["seed"]}, on {metrics["hardware"]}, with {versions}.

The training text has {corpus.contents["train"].documents:,} documents and \
{corpus.contents["train"].characters:,} characters.

{credits}
## Limits

This model was made for learning how pretraining works. It reflects its training text, with that
text's errors and biases, and can repeat parts of it.
"""


def fine_tuned_card(
    name: str, usage: str, tokenizer: Any, start: str, rows: int, metrics: dict[str, Any]
) -> str:
    scores = "".join(
        f"| {what} | {score:.1%} | {metrics['baseline'][what]:.1%} |\n"
        for what, score in metrics["scores"].items()
    )
    repeated = metrics["left_out_of_test"]
    left_out = f"\nTest examples that were trained on too, and not scored: {repeated:,}.\n" * bool(
        repeated
    )
    return f"""---
library_name: transformers
tags:
- pretraining-notebooks
---

# {name}

Fine-tuned from {as_plain_markdown(start)} on {rows:,} rows, for {metrics["steps"]:,} steps, \
with seed {metrics["settings"]["seed"]}.

{_usage(usage, tokenizer)}
| On held-out data | This model | Baseline: {metrics["baseline_name"]} |
| --- | --- | --- |
{scores}
{against_baseline(metrics)}
{left_out}
This model was made for learning how fine-tuning works, and reflects the data that it was given.
"""
