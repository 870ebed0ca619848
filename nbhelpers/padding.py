"""Ragged rows into one rectangular batch, for NumPy, PyTorch or TensorFlow."""

import re
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from nbhelpers.batches import IGNORED
from nbhelpers.errors import NbhelpersError

# As a word of the name: `ner_tags` and `nerTags`, but not `advantages`.
_TARGET_NAME = re.compile(r"((?<![A-Za-z])(?i:label|target|tag)|Label|Target|Tag)[sS]?(?![a-z])")
_CONVERTERS = {
    "numpy": ("numpy", "asarray"),
    "torch": ("torch", "from_numpy"),
    "tensorflow": ("tensorflow", "convert_to_tensor"),
}


def pad_rows(
    rows: Any,
    tokenizer: Any,
    *,
    side: str | None = None,
    multiple_of: int = 1,
    framework: str = "numpy",
    columns: Sequence[str] | None = None,
) -> dict[str, Any]:
    """Pad to the longest row, and add an `attention_mask`. Nothing is cut, and no input changed.

    `rows` is a list of id lists or of dicts, a dict of columns, a `datasets.Dataset`, or a fastNLP
    `DataSet`. Columns of text are left out, unless `columns` asks for them, which is an error.
    """
    side = side or tokenizer.padding_side
    if side not in ("left", "right"):
        raise NbhelpersError(f"side must be left or right, not {side!r}.")
    if framework not in _CONVERTERS:
        raise NbhelpersError(f"framework must be {', '.join(_CONVERTERS)}, not {framework!r}.")
    if multiple_of < 1:
        raise NbhelpersError(f"multiple_of must be 1 or more, not {multiple_of}.")
    table = _as_columns(rows, columns)
    lengths = np.array([len(ids) for ids in table["input_ids"]])
    width = -(-lengths.max() // multiple_of) * multiple_of
    real = np.arange(width) < lengths[:, None]
    real = real[:, ::-1] if side == "left" else real

    # GPT-2 has no pad token. Any id will do, because only the mask says what is padding.
    fillers = [tokenizer.pad_token_id, tokenizer.eos_token_id, 0]
    fill = {
        "input_ids": next(token for token in fillers if token is not None),
        "token_type_ids": tokenizer.pad_token_type_id,
        "special_tokens_mask": 1,
        "word_ids": -1,
        "sequence_ids": -1,
        **{name: IGNORED for name in table if _TARGET_NAME.search(name)},
    }
    batch = {"attention_mask": real.astype(np.int64)}
    for name, values in table.items():
        batch[name] = _column(name, values, real, fill.get(name, 0))
    for name in batch.keys() & {"start_positions", "end_positions"} if side == "left" else ():
        batch[name] += (width - lengths) * (batch[name] >= 0)
    module, function = _CONVERTERS[framework]
    convert = getattr(import_module(module), function)
    return {name: convert(batch[name]) for name in dict.fromkeys([*table, *batch])}


def _as_columns(rows: Any, wanted: Sequence[str] | None) -> dict[str, list[Any]]:
    if isinstance(rows, Mapping):
        if "input_ids" not in rows:
            raise NbhelpersError(
                f"Expected an input_ids column, but got {', '.join(map(repr, rows))}. "
                "If those are splits, choose one."
            )
        table = {name: list(values) for name, values in rows.items()}
    else:
        # Not every version of fastNLP has Mappings for rows, but all have items().
        records = [dict(r.items()) if hasattr(r, "items") else {"input_ids": r} for r in rows]
        table = {name: [r[name] for r in records if name in r] for r in records[:1] for name in r}
        if any(record.keys() != table.keys() for record in records):
            raise NbhelpersError("The rows do not all have the same columns.")
    if not table.get("input_ids"):
        raise NbhelpersError(f"There are no rows with input_ids to pad. Columns: {list(table)}.")
    if not all(np.ndim(ids) == 1 and not _is_text(ids) for ids in table["input_ids"]):
        raise NbhelpersError("Each row's input_ids must be a list of ids. Put one row in a list.")
    if missing := set(wanted or ()) - table.keys():
        raise NbhelpersError(f"There is no column {sorted(missing)}, only {list(table)}.")
    names = ["input_ids", *wanted] if wanted else [n for n in table if not _is_text(table[n])]
    return {name: table[name] for name in names}


def _is_text(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(_is_text(item[:1] if isinstance(item, list) else item) for item in value)
    return isinstance(value, str | dict) or (
        isinstance(value, np.ndarray) and value.dtype.kind in "UO"
    )


def _column(name: str, values: list[Any], real: np.ndarray, fill: int) -> np.ndarray:
    if len(values) != len(real):
        raise NbhelpersError(f"{name} has {len(values)} rows, and input_ids has {len(real)}.")
    one_a_token = np.ndim(values[0]) > 0
    if one_a_token:
        for number, (row, length) in enumerate(zip(values, real.sum(1), strict=True)):
            if len(row) != length:
                raise NbhelpersError(f"Row {number} has {length} ids, but {len(row)} of {name}.")
        values = [fill if x is None else x for row in values for x in _listed(row)]
    flat = np.array(values or np.zeros(0, int))
    if flat.dtype.kind not in "biuf":
        raise NbhelpersError(f"{name} holds something other than numbers, so it cannot be padded.")
    flat = flat.astype(np.float32 if flat.dtype.kind == "f" else np.int64)
    if not one_a_token:
        return flat
    padded = np.full((*real.shape, *flat.shape[1:]), fill, flat.dtype)
    padded[real] = flat
    return padded


def _listed(row: Any) -> Any:
    return row if isinstance(row, list) else np.asarray(row).tolist()
