"""Each tuned architecture's loss, and whether the size that `advise` names does better."""

import argparse
from typing import Any

from benchmarks.jobs import prepared
from nbhelpers.evaluation import unigram_loss
from nbhelpers.models import TUNED
from nbhelpers.training.advice import advise
from nbhelpers.training.budget import Budget
from nbhelpers.training.setting_up import set_up
from nbhelpers.training.trials import trial

OBJECTIVES = {name: objective for objective, name, _ in TUNED}


def measure(name: str, corpus: str, **changes: Any) -> dict[str, Any]:
    """Return the advice for these settings."""
    options = {"architecture": name, "framework": "torch", **changes}
    data, settings = prepared(OBJECTIVES[name], corpus=corpus, **options)
    setup = set_up(data, settings)
    steps = trial(setup, Budget.of(settings, setup.task.steps_per_pass)).step
    loss = setup.engine.loss(setup.validation)
    ratio = loss / unigram_loss(data.train.token_counts, setup.validation)
    size = f"{settings.layers} layers of width {settings.width}"
    print(
        f"{name}, {size}: {steps:,} steps, loss {loss:.3f}, {ratio:.3f} of the baseline", flush=True
    )
    return advise(data, settings).changes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(OBJECTIVES))
    parser.add_argument("--corpus", default="esperanto")
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--advised", action="store_true", help="then train the advised size too")
    options = parser.parse_args()
    for name in options.names:
        advice = measure(name, options.corpus, minutes=options.minutes)
        if options.advised and advice:
            measure(name, options.corpus, minutes=options.minutes, **advice)


if __name__ == "__main__":
    main()
