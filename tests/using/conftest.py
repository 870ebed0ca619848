import pytest
from support import tiny_settings

from nbhelpers.training import train


@pytest.fixture(scope="session")
def trained(packed, tmp_path_factory):
    """A small run of each objective, in PyTorch."""
    made = {}

    def for_objective(objective):
        if objective not in made:
            settings = tiny_settings(objective, framework="torch", steps=150, width=64, heads=4)
            made[objective] = train(packed(objective), settings, tmp_path_factory.mktemp(objective))
        return made[objective]

    return for_objective
