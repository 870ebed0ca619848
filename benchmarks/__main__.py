"""Every comparison with a peer, one at a time. Run it again to go on from where it stopped."""

import argparse
import subprocess
import sys

from benchmarks.time_to_loss import CONDITIONS

HARD_ROWS = "time_to_loss modernbert gpt2"
COMMANDS = [
    HARD_ROWS,
    f"{HARD_ROWS} --seeds 1 --minutes 4",
    *(f"{HARD_ROWS} --seeds 1 --condition {name}" for name in CONDITIONS),
    "time_to_loss roberta xlnet keras-hub --multiple 4",
    "throughput",
    "generation",
    "tricks",
]

argparse.ArgumentParser(description=__doc__).parse_args()
for command in COMMANDS:
    print(f"\npython -m benchmarks.{command}", flush=True)
    if status := subprocess.call([sys.executable, "-m", *f"benchmarks.{command}".split()]):
        sys.exit(status)
