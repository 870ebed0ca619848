import numpy as np
import pytest
from scipy.special import log_softmax
from support import tiny_settings

from nbhelpers.blocks import Blocks
from nbhelpers.evaluation import unigram_loss
from nbhelpers.models import TUNED, build_model
from nbhelpers.models.calling import numpy_logits
from nbhelpers.models.word_vectors import bigram_weights, word_vectors
from nbhelpers.training.setting_up import set_up


def in_turns(vocab_size=60):
    """A token below 20, then one from 20 to 39, and so on. The others are never seen."""
    kinds = np.arange(30_000) % 2
    return Blocks(20 * kinds + np.random.default_rng(0).integers(20, size=30_000), 16, vocab_size)


@pytest.mark.parametrize("width", [8, 48, 300])
def test_tokens_that_keep_the_same_company_start_alike_but_not_equal(width):
    vectors = word_vectors(in_turns(), width, np.random.default_rng(0))
    assert np.square(vectors).mean(1) == pytest.approx(np.ones(60), rel=1e-4)
    likeness = vectors @ vectors.T / width
    assert likeness[0, 1:20].mean() > likeness[0, 20:40].mean() + 0.1
    assert len(np.unique(vectors.round(3), axis=0)) == 60


def test_a_text_of_one_token_still_gives_finite_weights():
    text, rng = Blocks(np.full(500, 3), 16, 300), np.random.default_rng(0)
    assert np.isfinite([word_vectors(text, 32, rng), *bigram_weights(text, 32, rng)]).all()


def test_bigram_weights_know_what_follows():
    embeddings, head = bigram_weights(in_turns(), 16, np.random.default_rng(0))
    chances = np.exp(log_softmax(embeddings @ head.T, axis=1))
    assert chances[:20, 20:40].sum(1).min() > 0.8
    assert chances[20:40, :20].sum(1).min() > 0.8


@pytest.mark.parametrize("architecture", ["llama", "qwen3"])
def test_an_untrained_model_expects_a_text_to_repeat_itself(packed, architecture):
    data, sizes = packed("clm"), {"layers": 2, "width": 192, "heads": 4}
    model = build_model(data, tiny_settings("clm", architecture=architecture, **sizes))
    ids = np.tile(np.random.default_rng(0).integers(len(data.tokenizer), size=(8, 16)), 2)
    right = np.take_along_axis(numpy_logits(model, ids[:, :-1]), ids[:, 1:, None], 2)
    assert right[:, 16:].mean() > right[:, :15].mean() + 0.5


@pytest.mark.parametrize(("objective", "architecture", "framework"), TUNED)
def test_every_tuned_model_starts_near_the_baseline_or_below(
    packed, objective, architecture, framework
):
    data, choices = packed(objective), {"architecture": architecture, "framework": framework}
    setup = set_up(data, tiny_settings(objective, width=192, heads=4, **choices))
    baseline = unigram_loss(data.train.token_counts, setup.validation)
    assert setup.engine.loss(setup.validation) < baseline + 0.8
