"""A batch is a dict of NumPy arrays, one row each per text. `targets` holds the right answers."""

from collections.abc import Iterator

import numpy as np

Batch = dict[str, np.ndarray]

IGNORED = -100  # a target that is not scored; PyTorch and transformers use the same value


def target_count(batch: Batch) -> int:
    return int(np.count_nonzero(batch["targets"] != IGNORED))


def take_rows(batch: Batch, rows: slice | np.ndarray) -> Batch:
    return {name: array[rows] for name, array in batch.items()}


def in_parts(batch: Batch, rows: int) -> Iterator[Batch]:
    for start in range(0, len(batch["targets"]), rows):
        yield take_rows(batch, slice(start, start + rows))
