"""Training that is only measured: nothing is scored on the way, and nothing is saved."""

from nbhelpers.batches import target_count
from nbhelpers.training.budget import Budget
from nbhelpers.training.loop import train_loop
from nbhelpers.training.setting_up import Setup
from nbhelpers.training.task import State


def trial(setup: Setup, budget: Budget) -> State:
    train_loop(setup.engine, setup.task, budget, state := State())
    return state


def compile_step(setup: Setup) -> None:
    """One step at a learning rate of zero, after which steps take their usual time."""
    engine, batch = setup.engine, setup.task.batch(0)
    for part in engine.parts(batch, 0):
        float(engine.backward(engine.forward(part, target_count(batch))))
    engine.step(0.0)
    engine.first_step_compiles = False


def seconds_a_step(setup: Setup, steps: int = 5) -> float:
    for _ in range(2):
        compile_step(setup)
    return trial(setup, Budget(steps=steps)).seconds / steps
