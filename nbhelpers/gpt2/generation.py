"""Writing text one token at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from transformers import PreTrainedTokenizerFast

from nbhelpers.decoding import Strategy
from nbhelpers.errors import NbhelpersError
from nbhelpers.gpt2.model import GPT2


def generate(model: GPT2, tokenizer: PreTrainedTokenizerFast, prompt: str, **options: Any) -> str:
    """The prompt and its continuation. The options are those of `generate_ids`."""
    # Each token includes the space before it, so a space at the end would ask for a second one.
    ids = tokenizer(prompt.rstrip(" "), verbose=False)["input_ids"] or [tokenizer.eos_token_id]
    text = tokenizer.decode(ids + generate_ids(model, ids, **options), skip_special_tokens=True)
    return str(text)


def generate_ids(
    model: GPT2,
    prompt: Sequence[int],
    max_new_tokens: int = 40,
    *,
    temperature: float = 1.0,
    top_k: int | None = None,
    top_p: float = 1.0,
    seed: int | None = None,
    stop_at_end: bool = True,
    use_cache: bool = True,
) -> list[int]:
    """New ids, up to and including the end token. The model sees its last n_positions tokens."""
    strategy, rng = Strategy(temperature, top_k, top_p), np.random.default_rng(seed)
    config, ids = model.config, [int(token) for token in prompt]
    if not ids or not 0 <= min(ids) <= max(ids) < config.vocab_size:
        raise NbhelpersError(f"The prompt needs at least one id, all below {config.vocab_size:,}.")
    step = _compiled_step(model)
    nothing = tf.zeros((1, config.n_head, 0, config.n_embd // config.n_head), model.compute_dtype)
    empty = [(nothing, nothing)] * config.n_layer
    caches, unread = empty, ids[-config.n_positions :]
    for _ in range(max_new_tokens):
        # The CPU's matrix library keeps a kernel for each shape that it meets, so few are used.
        padded = min(1 << (len(unread) - 1).bit_length(), config.n_positions)
        row = np.array([unread + [0] * (padded - len(unread))], np.int32)
        logits, caches = step(row, np.int32(len(unread)), caches)
        ids.append(strategy.choose(logits.numpy(), rng))
        if stop_at_end and ids[-1] == config.eos_token_id:
            break
        if use_cache and len(ids) <= config.n_positions:
            unread = ids[-1:]
        else:  # once the window slides, every token has a new position and the cache is stale
            caches, unread = empty, ids[-config.n_positions :]
    return ids[len(prompt) :]


def _compiled_step(model: GPT2) -> Any:
    """One graph for every length, made once for each model."""
    if not hasattr(model, "generation_step"):
        config = model.config
        shape = (1, config.n_head, None, config.n_embd // config.n_head)
        cached = tf.TensorSpec(shape, model.compute_dtype)

        def step(ids: Any, count: Any, caches: Any) -> Any:
            real = tf.shape(caches[0][0])[2] + count  # the rest is padding, which came after
            states, caches = model.read(ids, caches)
            logits = tf.cast(model.head(states[count - 1 : count])[0], tf.float32)
            return logits, [(key[:, :, :real], value[:, :, :real]) for key, value in caches]

        ids_and_count = [tf.TensorSpec((1, None), tf.int32), tf.TensorSpec((), tf.int32)]
        signature = [*ids_and_count, [(cached, cached)] * config.n_layer]
        model.generation_step = tf.function(step, signature, autograph=False)
    return model.generation_step
