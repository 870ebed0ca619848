"""Causal language modelling with GPT-2 in Keras: predict each token from those before it."""

from pathlib import Path
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizerFast

from nbhelpers.batches import Batch
from nbhelpers.blocks import PackedCorpus
from nbhelpers.corpus.questions import opening_prompts
from nbhelpers.evaluation import log_frequencies
from nbhelpers.gpt2 import GPT2, Config, generate, load_gpt2
from nbhelpers.gpt2.startup import keras
from nbhelpers.gpt2.weights import named_weights
from nbhelpers.objectives import neighbours
from nbhelpers.objectives.shifting import shift
from nbhelpers.settings import Settings

NAME = "GPT-2 causal language model"
LESSON = "02_gpt2_tensorflow"
SCORED = "every next token of the validation text"
USAGE = """from transformers import pipeline

write = pipeline("text-generation", model="path/to/this/folder")
print(write({prompt!r})[0]["generated_text"])"""
EXTRA_TOKENS = 1  # the last token of a block needs an answer too

LOOKING_BACK = neighbours.Plan(offsets=(-1, -2, -3, -4), position_share=0.3, peak_score=10.0)


def training_batch(
    ids: np.ndarray, tokenizer: PreTrainedTokenizerFast, rate: float, rng: np.random.Generator
) -> Batch:
    return shift(ids)


def scoring_batch(ids: np.ndarray, tokenizer: PreTrainedTokenizerFast) -> Batch:
    return shift(ids)


def build_config(tokenizer: PreTrainedTokenizerFast, settings: Settings) -> Config:
    return Config(
        vocab_size=len(tokenizer),
        n_positions=settings.block_size,
        n_embd=settings.width,
        n_layer=settings.layers,
        n_head=settings.heads,
        n_inner=settings.feed_forward,
        # In a narrow model GELU takes a seventh of each step, which is more than it gains.
        activation_function="gelu_new" if settings.width >= 512 else "relu",
        initializer_range=0.025,
        embd_pdrop=settings.dropout,
        attn_pdrop=settings.dropout,
        resid_pdrop=settings.dropout,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )


def build_model(data: PackedCorpus, settings: Settings) -> GPT2:
    """An untrained model. The same settings always give the same weights."""
    keras.utils.set_random_seed(settings.seed)
    model = GPT2(build_config(data.tokenizer, settings))
    if settings.head_start:
        give_head_start(model, data.train.token_counts, np.random.default_rng(settings.seed))
    return model


def load_model(folder: Path, settings: Settings) -> GPT2:
    keras.utils.set_random_seed(settings.seed)
    dropouts = dict.fromkeys(("embd_pdrop", "attn_pdrop", "resid_pdrop"), settings.dropout)
    return load_gpt2(folder, **dropouts)


def give_head_start(model: GPT2, token_counts: np.ndarray, rng: np.random.Generator) -> None:
    """Start out knowing how common each token is, with heads that look at the last few tokens."""
    config, variables = model.config, named_weights(model)
    weights: dict[str, Any] = {name: variable.numpy() for name, variable in variables.items()}
    width, word_std = config.n_embd, 0.7 / config.n_embd**0.5
    words = weights["wte.weight"] = rng.normal(0, word_std, (config.vocab_size, width))
    waves = LOOKING_BACK.position_waves(config.n_positions, width, config.n_head, word_std)
    words[:, : waves.shape[1]] = 0
    weights["wpe.weight"] = np.pad(waves, [(0, 0), (0, width - waves.shape[1])])
    query, key = LOOKING_BACK.query_and_key(width, config.n_head)
    for layer in range(config.n_layer):
        weights[f"h.{layer}.attn.c_attn.weight"][:, : 2 * width] += np.hstack([query.T, key.T])

    # A tied head has no bias. But hold the last output dimension constant, and that dimension of
    # the embeddings acts as one.
    constant, frequencies = 10.0, log_frequencies(token_counts)
    weights["ln_f.weight"][-1], weights["ln_f.bias"][-1] = 0, constant
    words[:, -1] = (frequencies - np.exp(frequencies) @ frequencies) / constant
    for name, variable in variables.items():
        variable.assign(weights[name])


def sample(model: GPT2, data: PackedCorpus) -> str:
    """The same prompt and random numbers each time, so only the model differs between samples."""
    prompt = opening_prompts(data.corpus)[0]
    options = {"max_new_tokens": 30, "temperature": 0.8, "seed": 0, "stop_at_end": False}
    return generate(model, data.tokenizer, prompt, **options)
