"""Blocks as `tf.data`, read from the memory-mapped file a batch at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from nbhelpers.batches import Batch
from nbhelpers.blocks import Blocks, PackedCorpus
from nbhelpers.errors import NbhelpersError
from nbhelpers.objectives.shifting import shift


def to_tf_dataset(blocks: Blocks, batch_size: int, seed: int = 0, passes: int = 1) -> Any:
    """Shuffled (inputs, targets) batches for `fit`. The same seed gives the same batches."""
    if isinstance(blocks, dict | PackedCorpus):
        splits = list(blocks) if isinstance(blocks, dict) else ["train", "validation"]
        raise NbhelpersError(
            f"Expected the blocks of one split, but got a {type(blocks).__name__} of "
            f"{', '.join(map(repr, splits))}. Give pack(dataset['train'], tokenizer, block_size), "
            "or a packed corpus's .train."
        )
    if not isinstance(blocks, Blocks):
        raise NbhelpersError(
            f"Expected blocks, but got a {type(blocks).__name__}. "
            "Make them with nbhelpers.blocks.pack(dataset, tokenizer, block_size)."
        )
    if batch_size < 1 or passes < 1:
        raise NbhelpersError("batch_size and passes must be 1 or more.")
    steps = -(-passes * len(blocks) // batch_size)
    return batches_of_steps(
        lambda step: shift(blocks.shuffled(step, batch_size, seed, extra=1)), 0, steps
    )


def batches_of_steps(batch: Callable[[int], Batch], start: int, stop: int) -> Any:
    """A range has a known length, and mapping keeps it. A generator's length is unknown."""
    shape = batch(start)["input_ids"].shape

    def read(step: np.ndarray) -> list[np.ndarray]:
        arrays = batch(int(step))
        return [arrays[name].astype(np.int32) for name in ("input_ids", "targets")]

    @tf.autograph.experimental.do_not_convert
    def tensors(step: Any) -> tuple[Any, ...]:
        pair = tf.numpy_function(read, [step], [tf.int32, tf.int32], stateful=False)
        return tuple(tf.ensure_shape(tensor, shape) for tensor in pair)

    # Whenever Python collects a used iterator, it can wait half a minute for the tuner's thread.
    options = tf.data.Options()
    options.autotune.enabled = False
    return tf.data.Dataset.range(start, stop).map(tensors).prefetch(2).with_options(options)
