"""Blocks as `tf.data`, read from the memory-mapped file a batch at a time."""

from typing import Any

import numpy as np
import tensorflow as tf

from nbhelpers.blocks import Blocks, PackedCorpus
from nbhelpers.errors import NbhelpersError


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

    def read(step: np.ndarray) -> np.ndarray:
        return blocks.shuffled(int(step), batch_size, seed, extra=1).astype(np.int32)

    @tf.autograph.experimental.do_not_convert
    def tensors(step: Any) -> tuple[Any, Any]:
        ids = tf.numpy_function(read, [step], tf.int32, stateful=False)
        ids = tf.ensure_shape(ids, (batch_size, blocks.block_size + 1))
        return ids[:, :-1], ids[:, 1:]

    # Whenever Python collects a used iterator, it can wait half a minute for the tuner's thread.
    options = tf.data.Options()
    options.autotune.enabled = False
    # A range has a known length, and mapping keeps it. A generator's length is unknown.
    return tf.data.Dataset.range(steps).map(tensors).prefetch(2).with_options(options)
