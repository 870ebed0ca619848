"""The time and memory of a command."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil


def run_watched(
    command: list[str],
    folder: Path,
    environment: dict[str, str] | None = None,
    private: bool = False,
) -> tuple[float, int]:
    """Seconds, and peak resident bytes with all children. `private` leaves out mapped files."""
    started, peak = time.monotonic(), 0
    process = psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [each.memory_info() for each in (process, *process.children(recursive=True))]
            peak = max(peak, sum(use.rss - (use.shared if private else 0) for use in family))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(process.returncode)
    return time.monotonic() - started, peak
