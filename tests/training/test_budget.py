import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbhelpers.settings import choose_settings
from nbhelpers.training.budget import Budget, counted_seconds, rate_factor


@given(st.integers(100, 2000), st.floats(0.001, 0.5))
def test_the_schedule_completes_within_whichever_limit_comes_first(most_steps, step_seconds):
    budget, rates = Budget(most_steps, seconds=60), []
    while (progress := budget.next_progress(len(rates), len(rates) * step_seconds)) is not None:
        rates.append(rate_factor(progress))
    assert len(rates) <= most_steps
    assert len(rates) * step_seconds <= 60
    assert len(rates) == most_steps or len(rates) * step_seconds > 58.9
    assert 0 < rates[0] < 0.11
    assert max(rates) == 1
    assert 0 < rates[-1] < 0.05


def test_even_one_step_learns():
    assert rate_factor(Budget(steps=1).next_progress(0, 0)) > 0.5


def test_workshop_is_limited_by_both_time_and_passes():
    settings = choose_settings("mlm", "workshop")
    assert Budget.of(settings, 10) == Budget(10 * settings.passes, 60 * settings.minutes)


@pytest.mark.parametrize(
    ("measured", "steps", "seconds", "counted"),
    [(3600, 100, 5, 0.05), (0.4, 100, 5, 0.4), (45, 0, 0, 45), (45, 2, 80, 45)],
)
def test_sleep_is_not_training_but_slow_steps_are(measured, steps, seconds, counted):
    assert counted_seconds(measured, steps, seconds) == counted


def test_slow_steps_after_an_uncounted_first_one_are_not_taken_for_sleep():
    seconds = 0.0
    for steps, measured in enumerate([0.0, 20, 20, 20, 20]):
        seconds += counted_seconds(measured, steps, seconds)
    assert seconds == 80
