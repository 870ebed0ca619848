"""What GPT-2 starts from, in either framework."""

from typing import Any

import numpy as np

from nbhelpers.blocks import Blocks, log_frequencies
from nbhelpers.models import neighbours
from nbhelpers.models.word_vectors import HEAD_GAIN, WORD_LENGTH, word_vectors
from nbhelpers.setting_types import Settings

LOOKING_BACK = neighbours.Plan(offsets=(-1, -2, -3, -4), position_share=0.3, peak_score=10.0)


def options(settings: Settings) -> dict[str, Any]:
    # In a narrow model GELU takes a seventh of each step, which is more than it gains.
    activation = "gelu_new" if settings.width >= 512 else "relu"
    return {"activation_function": activation, "initializer_range": 0.025}


def give_head_start(
    weights: dict[str, np.ndarray], config: Any, text: Blocks, rng: np.random.Generator
) -> None:
    """Start out knowing how common each token is and which are alike, and looking just behind."""
    width, word_std = config.n_embd, WORD_LENGTH / config.n_embd**0.5
    waves = LOOKING_BACK.position_waves(config.n_positions, width, config.n_head, word_std)
    vectors = word_std * word_vectors(text, width - waves.shape[1], rng)
    words = weights["wte.weight"] = np.pad(vectors, [(0, 0), (waves.shape[1], 0)])
    # With all signs alike, the tied head would begin by predicting the token that it has just read.
    weights["ln_f.weight"][:] = HEAD_GAIN * (-1) ** np.arange(width)
    weights["wpe.weight"] = np.pad(waves, [(0, 0), (0, width - waves.shape[1])])
    query, key = LOOKING_BACK.query_and_key(width, config.n_head)
    for layer in range(config.n_layer):
        weights[f"h.{layer}.attn.c_attn.weight"][:, : 2 * width] += np.hstack([query.T, key.T])

    # A tied head has no bias. But hold the last output dimension constant, and that dimension of
    # the embeddings acts as one.
    constant, frequencies = 10.0, log_frequencies(text.token_counts)
    weights["ln_f.weight"][-1], weights["ln_f.bias"][-1] = 0, constant
    words[:, -1] = (frequencies - np.exp(frequencies) @ frequencies) / constant
