"""What each trick buys masked LM: the same training time, with one trick left out."""

import argparse
from typing import Any
from unittest import mock

from benchmarks.jobs import measured, prepared

KEPT_MEMORY = "keeping freed memory"


def one_lap(who: str, seconds: float, without: str | None) -> dict[str, Any]:
    from nbhelpers.training import torch_engine, tricks

    if without == KEPT_MEMORY:  # it lasts as long as the process, so a lesson cannot race it
        mock.patch.object(torch_engine, "keep_freed_memory").start()
    return tricks.lap(*prepared("mlm"), seconds, without)._asdict()


def main() -> None:
    from nbhelpers.training.tricks import TRICKS

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    seconds = parser.parse_args().seconds
    laps = [(seconds, without) for without in (None, *TRICKS, KEPT_MEMORY)]
    for time, without in [*laps, (seconds / 2, None)]:
        lap = measured(one_lap, seconds=time, without=without)
        print(f"{lap['name']:30} {time:3.0f} s {lap['steps']:5,} steps  loss {lap['loss']:.3f}")


if __name__ == "__main__":
    main()
