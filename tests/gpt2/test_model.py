from dataclasses import replace

import numpy as np
import pytest
from datasets import DatasetDict
from hypothesis import given, settings
from hypothesis import strategies as st
from support import dataset

from nbhelpers.batches import IGNORED
from nbhelpers.blocks import Blocks
from nbhelpers.errors import NbhelpersError
from nbhelpers.gpt2 import GPT2, Config, generate, generate_ids, next_token_loss, to_tf_dataset
from nbhelpers.gpt2.loss import token_losses
from nbhelpers.objectives.shifting import shift
from nbhelpers.system.keras_startup import keras
from nbhelpers.system.keras_startup import tensorflow as tf

SMALL = Config(50, 16, 32, 3, 4, initializer_range=0.3, bos_token_id=0, eos_token_id=0)


@pytest.fixture(scope="module")
def model():
    keras.utils.set_random_seed(0)
    return GPT2(SMALL)


@settings(max_examples=20)
@given(ids=st.lists(st.integers(0, 49), min_size=1, max_size=16), choice=st.data())
def test_a_later_token_never_moves_an_earlier_logit(model, ids, choice):
    place = choice.draw(st.integers(0, len(ids) - 1))
    changed = [*ids[:place], (ids[place] + 1) % 50, *ids[place + 1 :]]
    moved = (model(np.array([ids])).numpy() != model(np.array([changed])).numpy()).any(-1)[0]
    assert moved.tolist() == [position >= place for position in range(len(ids))]


@pytest.mark.parametrize("options", [{"temperature": 0}, {"top_k": 9}, {"top_p": 0.8}])
@pytest.mark.parametrize("length", [1, 5, 16, 20])
def test_the_cache_changes_nothing_even_past_the_context(model, options, length):
    options = options | {"max_new_tokens": 25, "seed": 3, "stop_at_end": False}
    cached, uncached = (
        generate_ids(model, range(length), use_cache=use, **options) for use in (True, False)
    )
    assert cached == uncached
    assert len(cached) == 25


@pytest.mark.parametrize("width", [32, 512], ids=["compiled", "not compiled"])
def test_greedy_text_is_what_the_plain_model_predicts_in_a_cache_shorter_than_it(width):
    model = GPT2(replace(SMALL, n_positions=300, n_embd=width, n_layer=1))
    ids = [*range(3), *generate_ids(model, range(3), 125, temperature=0, stop_at_end=False)]
    assert model(np.array([ids[:-1]])).numpy()[0, 2:].argmax(-1).tolist() == ids[3:]


def test_generation_is_seeded_and_stops_at_the_end_token(model):
    def write(seed, **options):
        return generate_ids(model, [1], 400, temperature=5, seed=seed, **options)

    endless = write(0, stop_at_end=False)
    assert write(0) == endless[: endless.index(0) + 1]
    assert write(1) != write(0)


def test_an_empty_prompt_starts_a_document_and_a_bad_id_is_refused(packed):
    tokenizer = packed("clm").tokenizer
    model = GPT2(replace(SMALL, vocab_size=len(tokenizer)))
    assert generate(model, tokenizer, "", seed=0)
    assert generate(model, tokenizer, "La ", seed=0) == generate(model, tokenizer, "La", seed=0)
    with pytest.raises(NbhelpersError, match="all below"):
        generate_ids(model, [len(tokenizer)])


def test_the_loss_and_its_gradient_are_tensorflows():
    rng = np.random.default_rng(0)
    logits = tf.constant(rng.normal(0, 5, (2, 3, 7)), tf.float32)
    targets = np.array([[1, IGNORED, 6], [0, 2, IGNORED]])
    scored = targets != IGNORED
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(logits)
        ours = 3 * next_token_loss(targets, logits)
        each = tf.nn.sparse_softmax_cross_entropy_with_logits(targets[scored], logits[scored])
        theirs = 3 * tf.reduce_mean(each)
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)
    by_token = token_losses(targets, logits).numpy()
    np.testing.assert_allclose(by_token[scored], each, rtol=1e-5)
    assert not by_token[~scored].any()
    np.testing.assert_allclose(*(tape.gradient(x, logits) for x in (ours, theirs)), atol=1e-6)


def test_a_real_end_token_is_scored_and_padding_with_that_id_is_not():
    ids = np.array([[7, 8, 0, 0, 0], [0, 0, 7, 8, 0]])
    mask = np.array([[1, 1, 1, 0, 0], [0, 0, 1, 1, 1]])
    assert shift(ids, mask)["targets"].tolist() == [[8, 0, -100, -100], [-100, -100, 8, 0]]


def test_a_data_set_knows_its_length_and_covers_each_token_once():
    blocks = Blocks(np.arange(96), 8, 96)

    def read(seed):
        batches = to_tf_dataset(blocks, 4, seed)
        assert batches.cardinality() == 3
        return np.concatenate(list(batches.as_numpy_iterator()), axis=1)

    inputs, targets = read(0)
    assert sorted(inputs.flat) == list(range(96))
    assert np.array_equal(targets, (inputs + 1) % 96)
    assert np.array_equal(read(0), [inputs, targets])
    assert not np.array_equal(read(1), [inputs, targets])


def test_a_dataset_dict_is_refused_by_its_splits(data):
    for several in (DatasetDict(train=dataset("a"), validation=dataset("b")), data):
        with pytest.raises(NbhelpersError, match="'train', 'validation'"):
            to_tf_dataset(several, 2)


def test_batches_start_no_tuner_for_garbage_collection_to_wait_for(packed):
    batches = to_tf_dataset(packed("clm").train, 2).take(3)
    assert batches.options().autotune.enabled is False


def test_keras_saves_and_reloads_it_in_its_own_format(model, tmp_path):
    model.save(tmp_path / "model.keras")
    ids = np.array([[1, 2, 3]])
    assert np.array_equal(keras.saving.load_model(tmp_path / "model.keras")(ids), model(ids))
