import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from nbhelpers.decoding import Strategy, continued
from nbhelpers.errors import NbhelpersError


@given(st.integers(0, 999), st.floats(0.2, 3), st.integers(1, 40), st.floats(0.05, 0.99))
def test_the_probabilities_are_those_of_transformers(seed, temperature, top_k, top_p):
    logits = np.random.default_rng(seed).normal(0, 2, 30)
    scores = torch.tensor(logits[None])
    for warp in (
        TemperatureLogitsWarper(temperature),
        TopKLogitsWarper(top_k),
        TopPLogitsWarper(top_p),
    ):
        scores = warp(None, scores)
    ours = Strategy(temperature, top_k, top_p).probabilities(logits)
    np.testing.assert_allclose(ours, scores.softmax(-1)[0], atol=1e-9)


def test_draws_follow_the_probabilities():
    rng, logits = np.random.default_rng(0), np.log([0.1, 0.6, 0.3])
    draws = [Strategy(top_k=2).choose(logits, rng) for _ in range(3000)]
    assert np.bincount(draws) / 3000 == pytest.approx([0, 2 / 3, 1 / 3], abs=0.02)
    assert Strategy(temperature=0).choose(logits, rng) == 1


@pytest.mark.parametrize("bad", [{"temperature": -1}, {"top_k": 0}, {"top_k": 0.5}, {"top_p": 0}])
def test_impossible_options_are_named(bad):
    with pytest.raises(NbhelpersError, match=next(iter(bad))):
        Strategy(**bad)


def test_an_end_token_starts_a_new_line_unless_it_comes_last(packed):
    tokenizer = packed("clm").tokenizer
    word, end = tokenizer.encode("Jes."), [tokenizer.eos_token_id]
    assert continued(tokenizer, "La", lambda _: [*end, *word, *end]) == "La\nJes."
