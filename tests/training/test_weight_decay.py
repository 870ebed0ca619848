import numpy as np
import pytest
from support import tiny_settings

from nbhelpers.training.budget import Budget
from nbhelpers.training.setting_up import set_up
from nbhelpers.training.trials import trial


@pytest.mark.parametrize("decay_embeddings", [False, True])
@pytest.mark.parametrize("muon", [False, True])
@pytest.mark.parametrize("framework", ["torch", "tensorflow"])
def test_decay_shrinks_matrices_and_embeddings_if_asked_but_never_vectors(
    packed, framework, muon, decay_embeddings
):
    choices = {"framework": framework, "muon": muon, "decay_embeddings": decay_embeddings}

    def after_a_step(weight_decay):
        settings = tiny_settings("clm", layers=1, weight_decay=weight_decay, **choices)
        setup = set_up(packed("clm"), settings)
        trial(setup, Budget(steps=1))
        return setup.engine.weights()

    free, decayed = after_a_step(0), after_a_step(1)
    for name, weight in free.items():
        is_embedding = "wte" in name or "wpe" in name
        should_shrink = decay_embeddings if is_embedding else weight.ndim == 2
        shrank = np.linalg.norm(decayed[name]) < 0.998 * np.linalg.norm(weight)
        assert shrank == should_shrink, name
