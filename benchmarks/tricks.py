"""What each trick buys masked LM: the same training time, with one trick left out."""

import argparse
from typing import Any
from unittest import mock

from benchmarks.jobs import measured, prepared
from nbhelpers.training.budget import Budget

KEPT_MEMORY = "keeping freed memory"


def one_run(who: str, seconds: float, without: str | None) -> dict[str, Any]:
    from nbhelpers.training import tricks
    from nbhelpers.training.engines import torch_engine

    if without == KEPT_MEMORY:  # it lasts as long as the process, so a lesson cannot race it
        mock.patch.object(torch_engine, "keep_freed_memory").start()
    trick = None if without == KEPT_MEMORY else without
    return tricks.run_without(trick, *prepared("mlm"), Budget(seconds=seconds))._asdict()


def main() -> None:
    from nbhelpers.training.tricks import TRICKS

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    seconds = parser.parse_args().seconds
    runs = [(seconds, without) for without in (None, *TRICKS, KEPT_MEMORY)]
    for time, without in [*runs, (seconds / 2, None)]:
        run = measured(one_run, seconds=time, without=without)
        name = f"without {without}" if without else "every trick"
        print(f"{name:30} {time:3.0f} s {run['steps']:5,} steps  loss {run['loss']:.3f}")


if __name__ == "__main__":
    main()
