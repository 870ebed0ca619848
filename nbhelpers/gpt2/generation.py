"""Writing text one token at a time."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from transformers import PreTrainedTokenizerFast

from nbhelpers.decoding import Strategy, continued
from nbhelpers.errors import NbhelpersError
from nbhelpers.gpt2.model import GPT2


def generate(model: GPT2, tokenizer: PreTrainedTokenizerFast, prompt: str, **options: Any) -> str:
    """The prompt and its continuation. The options are those of `generate_ids`."""
    return continued(tokenizer, prompt, partial(generate_ids, model, **options))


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
    read_all, read_one = _graphs(model)
    places = _rounded_up(max(len(ids) + max_new_tokens, 128), config.n_positions)
    caches = None
    with tf.device(model.wte.embeddings.value.device):  # or any GPU would get the work
        for _ in range(max_new_tokens):
            # Once the window slides, every token has a new position and the cache is stale.
            if caches is None or not use_cache or len(ids) > config.n_positions:
                window = ids[-config.n_positions :]
                row = np.zeros((1, _rounded_up(len(window), config.n_positions)), np.int32)
                row[0, : len(window)] = window
                room = places if use_cache else row.size  # no room for a cache that is not read
                logits, caches = read_all(row, np.int32(len(window)), np.int32(room))
                step = None
            else:
                step = step or read_one.get_concrete_function(tf.TensorSpec(2, tf.int32), caches)
                logits, caches = step(tf.constant([ids[-1], len(ids) - 1]), caches)
            ids.append(strategy.choose(logits.numpy(), rng))
            if stop_at_end and ids[-1] == config.eos_token_id:
                break
    return ids[len(prompt) :]


def _rounded_up(length: int, most: int) -> int:
    """To a power of two, since each new shape costs a compilation or a kernel of its own."""
    return min(1 << (length - 1).bit_length(), most)


def _graphs(model: GPT2) -> Any:
    """One graph reads a whole text and fills the caches. The other reads one more token."""

    def read_all(ids: Any, count: Any, places: Any) -> Any:
        states, caches = model.read(ids)
        room = [(0, 0), (0, 0), (0, places - tf.shape(ids)[1]), (0, 0)]
        caches = [(tf.pad(key, room), tf.pad(value, room)) for key, value in caches]
        return logits_of(states[count - 1 : count]), caches

    def read_one(token_and_place: Any, caches: Any) -> Any:
        states, caches = model.read(token_and_place[None, :1], caches, token_and_place[1])
        return logits_of(states), caches

    def logits_of(state: Any) -> Any:
        return tf.cast(model.head(state)[0], tf.float32)

    if not hasattr(model, "generation_graphs"):
        number = tf.TensorSpec((), tf.int32)
        signature = [tf.TensorSpec((1, None), tf.int32), number, number]
        # For one token, starting an operation costs more than doing it, so XLA fuses them.
        model.generation_graphs = (
            tf.function(read_all, signature, autograph=False),
            tf.function(read_one, jit_compile=True, autograph=False),
        )
    return model.generation_graphs
