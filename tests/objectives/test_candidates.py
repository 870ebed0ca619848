import numpy as np
import pytest

from nbhelpers.batches import IGNORED
from nbhelpers.objectives.candidates import with_candidates

COUNTS = 100_000 // np.arange(1, 1001) ** 2  # most tokens were never seen


@pytest.mark.parametrize("seed", range(20))
def test_every_answer_is_a_candidate_for_certain(seed):
    rng = np.random.default_rng(seed)
    targets = rng.integers(1000, size=(3, rng.integers(1, 60)))
    targets[rng.random(targets.shape) < 0.2] = IGNORED
    batch = with_candidates({"targets": targets}, COUNTS, int(rng.integers(1, 200)), rng)
    scored, candidates = targets != IGNORED, batch["candidates"][0]
    assert np.array_equal(batch["targets"] != IGNORED, scored)
    assert np.array_equal(candidates[batch["targets"][scored]], targets[scored])
    assert not batch["log_chances"][0][batch["targets"][scored]].any()
    assert len(set(candidates)) == len(candidates) > len(set(targets[scored]))
    assert {len(array) for array in batch.values()} == {3}


def test_on_average_the_softmax_divides_by_the_sum_over_all_tokens():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=1000)
    batches = (with_candidates({"targets": np.array([[5]])}, COUNTS, 200, rng) for _ in range(400))
    sums = [np.exp(logits[x["candidates"][0]] - x["log_chances"][0]).sum() for x in batches]
    assert np.mean(sums) == pytest.approx(np.exp(logits).sum(), rel=0.03)


def test_a_batch_that_needs_most_of_the_vocabulary_is_left_as_it_is():
    batch = {"targets": np.arange(900)[None]}
    assert with_candidates(batch, COUNTS, 100, np.random.default_rng(0)) is batch
