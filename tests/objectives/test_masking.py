import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbhelpers.batches import IGNORED
from nbhelpers.objectives.masking import labels_in_place, mask_tokens

rows = st.integers(1, 40).flatmap(
    lambda n: st.lists(st.lists(st.integers(0, 12), min_size=n, max_size=n), min_size=1, max_size=4)
)


@given(rows, st.sampled_from([0.01, 0.15, 0.5, 1.0]), st.integers(0, 999))
def test_only_ordinary_tokens_are_targets_and_only_targets_change(tokenizer, rows, rate, seed):
    ids = np.array(rows)
    batch = mask_tokens(ids, tokenizer, rate, np.random.default_rng(seed))
    labels, special = labels_in_place(batch), np.isin(ids, tokenizer.all_special_ids)
    chosen = labels != IGNORED
    assert ids.tolist() == rows
    assert not (chosen & special).any()
    assert (labels[chosen] == ids[chosen]).all()
    assert (batch["input_ids"][~chosen] == ids[~chosen]).all()
    assert (chosen.any(axis=1) == (~special).any(axis=1)).all()
    assert rate < 1 or (chosen == ~special).all()


def test_the_shares_are_the_stated_ones(tokenizer):
    ids = np.full((2000, 40), 300)
    batch = mask_tokens(ids, tokenizer, 0.25, np.random.default_rng(0))
    chosen = labels_in_place(batch) != IGNORED
    shown = batch["input_ids"][chosen]
    assert chosen.mean(axis=0) == pytest.approx(0.25, abs=0.04)
    assert (shown == tokenizer.mask_token_id).mean() == pytest.approx(0.8, abs=0.01)
    assert (shown == 300).mean() == pytest.approx(0.1, abs=0.01)
    assert set(shown) & set(tokenizer.all_special_ids) == {tokenizer.mask_token_id}
