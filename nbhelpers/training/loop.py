"""The training loop. Pretraining, fine-tuning and every timing go through it."""

import time
from collections.abc import Callable

from nbhelpers.batches import target_count
from nbhelpers.training.budget import Budget, counted_seconds, rate_factor
from nbhelpers.training.engines import Engine
from nbhelpers.training.runs.checkpoints import Checkpoints
from nbhelpers.training.runs.scores import Scores
from nbhelpers.training.task import State, Task


def train_loop(
    engine: Engine,
    task: Task,
    budget: Budget,
    state: State,
    scores: Scores | None = None,
    checkpoints: Checkpoints | None = None,
    stop_requested: Callable[[], bool] = lambda: False,
) -> None:
    """Take steps until the budget is spent. `state` counts them, and is where a run resumes."""
    compiling = engine.first_step_compiles

    def next_progress() -> float | None:
        return None if stop_requested() else budget.next_progress(state.step, state.seconds)

    while (progress := engine.share(next_progress())) is not None:
        started = time.monotonic()

        batch = task.batch(state.step)
        targets, loss = max(1, target_count(batch)), 0.0
        for part in engine.parts(batch, state.step):  # one part, unless memory is short
            part_loss = engine.forward(part, targets)  # how wrong the model is
            loss += engine.backward(part_loss)  # which way each weight should move
        engine.step(rate_factor(progress))  # move them
        state.step += 1

        scoring = scores.note_step(loss) if scores else False
        saving = checkpoints.are_due() if checkpoints else False
        if scoring or saving or next_progress() is None:
            float(loss)  # a GPU works through a queue, so wait for it before reading the clock
        if not compiling:
            elapsed = time.monotonic() - started
            state.seconds += counted_seconds(elapsed, state.step - 1, state.seconds)
        compiling = False

        if scores and scoring:
            scores.add(engine.loss(task.monitor))
        if checkpoints and saving:
            checkpoints.save()
