import copy
from types import SimpleNamespace

import numpy as np
import pytest
from datasets import Dataset, DatasetDict
from hypothesis import given
from hypothesis import strategies as st

from nbhelpers.errors import NbhelpersError
from nbhelpers.padding import pad_rows

TOKENIZER = SimpleNamespace(
    pad_token_id=1, eos_token_id=2, pad_token_type_id=3, padding_side="right"
)
IDS = [[5, 6, 7, 8, 9], [5, 6, 7, 8], [5, 6, 7, 8, 9, 10, 11, 12]]


class FastNlpDataSet:
    """fastNLP's protocol: iterating gives rows that have `items()`, and `get` is not a dict's."""

    def __init__(self, columns):
        self.columns = columns

    def __iter__(self):
        for values in zip(*self.columns.values(), strict=True):
            yield SimpleNamespace(items=dict(zip(self.columns, values, strict=True)).items)


@given(
    st.lists(st.lists(st.integers(0, 9), max_size=9), min_size=1, max_size=5),
    st.sampled_from(["left", "right"]),
    st.integers(1, 8),
)
def test_the_mask_recovers_every_row(rows, side, multiple):
    columns = {"input_ids": rows, "labels": rows, "token_type_ids": rows}
    before = copy.deepcopy(columns)
    batch = pad_rows(columns, TOKENIZER, side=side, multiple_of=multiple)
    mask = batch["attention_mask"].astype(bool)
    assert mask.shape[1] % multiple == 0 <= mask.shape[1] - max(map(len, rows)) < multiple
    assert (np.diff(batch["attention_mask"]) * (1 if side == "left" else -1) >= 0).all()
    for name, filler in {"input_ids": 1, "labels": -100, "token_type_ids": 3}.items():
        assert [row[real].tolist() for row, real in zip(batch[name], mask, strict=True)] == rows
        assert (batch[name][~mask] == filler).all()
    assert columns == before


@pytest.mark.parametrize(
    "form",
    [
        dict,
        Dataset.from_dict,
        FastNlpDataSet,
        lambda columns: Dataset.from_dict(columns).to_list(),
        lambda columns: Dataset.from_dict(columns).with_format("numpy"),
        lambda columns: Dataset.from_dict(columns).with_format("torch"),
    ],
)
def test_every_container_gives_the_same_batch(form):
    words = [["a"] * len(row) for row in IDS]
    columns = {"input_ids": IDS, "label": [0, 1, 0], "text": ["a", "b", "c"], "words": words}
    batch = pad_rows(form(columns), TOKENIZER)
    assert list(batch) == ["input_ids", "label", "attention_mask"]
    assert batch["input_ids"][1].tolist() == [5, 6, 7, 8, 1, 1, 1, 1]
    assert batch["label"].tolist() == [0, 1, 0]


@pytest.mark.parametrize("framework", ["numpy", "torch", "tensorflow"])
def test_each_framework_gets_its_own_tensors(framework):
    ids = pad_rows(IDS, TOKENIZER, side="left", framework=framework)["input_ids"]
    assert type(ids).__module__.startswith(framework)
    assert np.asarray(ids)[1].tolist() == [1, 1, 1, 1, 5, 6, 7, 8]


def test_with_no_pad_token_a_real_end_token_is_still_seen_and_scored(packed):
    tokenizer = packed("clm").tokenizer
    rows = [[9, tokenizer.eos_token_id], [9, 9, 9]]
    batch = pad_rows({"input_ids": rows, "labels": rows}, tokenizer)
    assert batch["attention_mask"][0].tolist() == [1, 1, 0]
    assert batch["labels"][0].tolist() == [9, tokenizer.eos_token_id, -100]
    assert tokenizer.pad_token is None


def test_a_rows_own_mask_is_kept():
    rows = {"input_ids": [[5, 1], [5, 6, 7]], "attention_mask": [[1, 0], [1, 1, 1]]}
    assert pad_rows(rows, TOKENIZER)["attention_mask"].tolist() == [[1, 0, 0], [1, 1, 1]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no rows"),
        ([5, 6], "Put one row in a list"),
        ([["a", "b"]], "list of ids"),
        ({"input_ids": [[5, 6]], "labels": [[1]]}, "Row 0 has 2 ids, but 1 of labels"),
        ({"input_ids": [[5], [6]], "label": [1]}, "label has 1 rows"),
        ([{"input_ids": [5]}, {"ids": [5]}], "same columns"),
        (DatasetDict(train=Dataset.from_dict({"input_ids": IDS})), "'train'"),
    ],
)
def test_bad_rows_are_named(rows, message):
    with pytest.raises(NbhelpersError, match=message):
        pad_rows(rows, TOKENIZER)


def test_padding_on_the_left_moves_positions_and_never_invents_a_tag():
    rows = {"input_ids": [[5], [5, 6, 7]], "ner_tags": [[0], [0, 1, 0]], "start_positions": [0, 1]}
    batch = pad_rows(rows, TOKENIZER, side="left")
    assert batch["start_positions"].tolist() == [2, 1]
    assert batch["ner_tags"][0].tolist() == [-100, -100, 0]


@pytest.mark.parametrize(
    ("name", "fill"),
    [("ner_tags", -100), ("nerTags", -100), ("label_ids", -100), ("advantages", 0), ("stage", 0)],
)
def test_a_column_of_answers_is_known_by_a_whole_word(tokenizer, name, fill):
    batch = pad_rows({"input_ids": [[5, 6], [7]], name: [[1, 1], [1]]}, tokenizer)
    assert batch[name][1, 1] == fill
