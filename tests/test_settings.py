from dataclasses import replace

import numpy as np
import pytest

from nbhelpers.errors import NbhelpersError
from nbhelpers.settings import choose_settings, with_changes
from nbhelpers.settings.resolving import fitted_to_corpus


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"preset": "huge"}, "quick, workshop, full"),
        ({"steps": 0}, "steps must be above 0"),
        ({"steps": 2.5}, "whole number"),
        ({"steps": True}, "whole number"),
        ({"minutes": float("nan")}, "minutes must be above 0"),
        ({"minutes": "3"}, "must be a number"),
        ({"steps": 5, "minutes": 1}, "not both"),
        ({"seed": -1}, "seed must be from 0"),
        ({"vocab_size": 100}, "from 270"),
        ({"width": 100, "heads": 3}, "multiple of heads"),
        ({"target_rate": 15}, "at most 1"),
        ({"batch_size": 8, "accumulation": 3}, "multiple of accumulation"),
        ({"precision": "int8"}, "bf16"),
        ({"learning_rat": 0.1}, "Did you mean learning_rate"),
    ],
)
def test_impossible_settings_are_refused_by_name(changes, message):
    with pytest.raises(NbhelpersError, match=message):
        choose_settings("mlm", **changes)


def test_the_environment_sets_the_default_preset(monkeypatch):
    assert choose_settings("mlm").preset == "workshop"
    monkeypatch.setenv("NBHELPERS_PRESET", "quick")
    assert choose_settings("mlm").preset == "quick"
    assert choose_settings("mlm", "full").preset == "full"


def test_a_chosen_budget_replaces_the_presets():
    by_steps = choose_settings("mlm", "workshop", steps=7)
    assert (by_steps.steps, by_steps.minutes, by_steps.passes) == (7, None, None)
    assert choose_settings("mlm", "quick", minutes=0.5).steps is None


def test_spelling_and_mechanics_do_not_make_another_run():
    first = choose_settings("mlm", minutes=3, seed=np.int64(1))
    second = choose_settings("mlm", minutes=3.0, seed=1, accumulation=2, device="cpu")
    assert repr(first.identity()) == repr(second.identity())


@pytest.mark.parametrize(
    "change", [{"layers": 3}, {"width": 192}, {"batch_size": 4}, {"dropout": 0.0}, {"seed": 1}]
)
@pytest.mark.parametrize("size", [50_000, 400_000, 10**9])
def test_choosing_one_setting_changes_that_one_alone(change, size):
    usual, changed = (fitted_to_corpus(choose_settings("mlm", **c), size) for c in ({}, change))
    assert changed.values() == usual.values() | change


def test_what_shrinking_leaves_alone():
    by_hand = replace(choose_settings("mlm", steps=9), learning_rate=1e-3)
    fitted = fitted_to_corpus(by_hand, 50_000)
    assert (fitted.width, fitted.learning_rate, fitted.passes) == (64, 1e-3, None)
    for fixed in (choose_settings("mlm", shrink_to_fit=False), choose_settings("mlm", "full")):
        assert fitted_to_corpus(fixed, 50_000) == fixed
    with pytest.raises(NbhelpersError, match="shrinks for so small a corpus"):
        fitted_to_corpus(choose_settings("mlm", heads=6), 50_000)


@pytest.mark.parametrize(
    ("objective", "changes", "message"),
    [
        ("mlm", {"architecture": "llama"}, "no masked model of type 'llama'. It suits clm"),
        ("mlm", {"architecture": "modernbrt"}, "Did you mean modernbert"),
        ("plm", {"architecture": "bert"}, "no permutation model"),
        ("mlm", {"framework": "tensorflow"}, "Only gpt2 runs in TensorFlow"),
        ("mlm", {"framework": "jax"}, "torch, tensorflow"),
    ],
)
def test_an_architecture_that_does_not_suit_is_refused(objective, changes, message):
    with pytest.raises(NbhelpersError, match=message):
        choose_settings(objective, **changes)


def test_a_budget_can_be_changed_and_changed_back_and_the_rest_stays():
    first = replace(choose_settings("mlm", "workshop", layers=3), dropout=0.3)
    longer = with_changes(first, steps=50, minutes=None)
    assert longer == replace(first, steps=50, minutes=None, passes=None)
    assert with_changes(longer, steps=None, minutes=9) == replace(first, minutes=9)
    assert with_changes(longer, steps=None, minutes=None) == first
