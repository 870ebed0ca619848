from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import dataset

from nbhelpers import blocks as packing
from nbhelpers.blocks import Blocks, encode_documents, pack, pack_corpus
from nbhelpers.corpus.store import in_batches
from nbhelpers.errors import NbhelpersError


def encoded(texts, tokenizer):
    return np.concatenate(list(encode_documents(texts, tokenizer))).tolist()


@pytest.mark.parametrize("characters_at_once", [1, 50, 10**6])
def test_no_batch_drops_its_tail(tokenizer, monkeypatch, tmp_path, characters_at_once):
    monkeypatch.setenv("NBHELPERS_CACHE", str(tmp_path))
    monkeypatch.setattr(packing, "in_batches", lambda x: in_batches(x, characters_at_once))
    blocks = pack(dataset(*["la hundo dormas"] * 1001), tokenizer, 8)
    stream = tokenizer("la hundo dormas")["input_ids"] * 1001
    packed = [token for row in blocks for token in row["input_ids"]]
    assert packed == stream[: len(packed)]
    assert len(stream) - len(packed) < 8
    assert isinstance(blocks.tokens, np.memmap)


def test_documents_are_ended_and_empty_ones_skipped(tokenizer):
    tokens = pack(dataset("a", "", "b"), tokenizer, 4).tokens
    assert np.count_nonzero(tokens == tokenizer.eos_token_id) == 2


def test_control_tokens_in_the_corpus_stay_text(tokenizer):
    text = "a <unk> b <mask> c </s> d <pad>"
    _, *inner, _ = encoded([text], tokenizer)
    assert not set(inner) & set(tokenizer.all_special_ids)
    assert tokenizer.decode(inner) == text
    assert tokenizer.mask_token_id in tokenizer("<mask>")["input_ids"]  # prompts still work


def test_an_earlier_truncating_call_cuts_nothing(tokenizer):
    whole = encoded(["la hundo dormas en la domo"], tokenizer)
    tokenizer("la hundo", truncation=True, max_length=3, padding="max_length")
    assert encoded(["la hundo dormas en la domo"], tokenizer) == whole


def test_too_little_text_says_how_much_is_needed(tokenizer, practice):
    with pytest.raises(NbhelpersError, match="makes 5 tokens, and at least 8 are needed"):
        pack(dataset("la hundo dormas"), tokenizer, 8)
    with pytest.raises(NbhelpersError, match="makes 5 tokens, and at least 64 are needed"):
        pack_corpus(replace(practice, train=dataset("la hundo dormas")), tokenizer, 8)


@given(st.integers(8, 300), st.integers(2, 8), st.integers(1, 9), st.integers(0, 99))
def test_each_pass_sees_each_token_once(count, size, batch_size, seed):
    blocks = Blocks(np.arange(count), size, count)
    steps = range(2 * len(blocks) // batch_size + 1)
    rows = np.concatenate([blocks.shuffled(step, batch_size, seed) for step in steps])
    for one_pass in (rows[: len(blocks)], rows[len(blocks) : 2 * len(blocks)]):
        assert len(np.unique(one_pass)) == one_pass.size > count - size
    assert (np.diff(rows) % count == 1).all()


def test_a_batch_depends_on_seed_and_step_alone(data):
    later = data.train.shuffled(7, 4, seed=1)
    assert not np.array_equal(data.train.shuffled(7, 4, seed=2), later)
    assert np.array_equal(data.train.shuffled(7, 4, seed=1), later)


def test_a_sample_of_blocks_spans_the_text():
    blocks = Blocks(np.arange(100), 10, 100)
    assert blocks.spread(50)[:, 0].tolist() == [0, 20, 40, 60, 80]
    assert blocks.spread(10**6).ravel().tolist() == list(range(100))
