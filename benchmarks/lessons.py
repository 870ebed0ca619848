"""Time whole lessons at `workshop` on the real data, from empty caches, and watch their memory."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil

from nbhelpers.runner import find_notebook, lessons
from nbhelpers.storage import read_json


def run_watched(command: list[str], folder: Path, environment: dict[str, str]) -> tuple[float, int]:
    """Seconds, and the peak resident bytes of the command with all its children."""
    started, peak = time.monotonic(), 0
    process = psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(process.returncode)
    return time.monotonic() - started, peak


def store_outputs(executed: Path, lesson: Path) -> None:
    notebook = nbformat.read(executed, as_version=4)
    for unwanted in ("papermill", "widgets"):
        notebook.metadata.pop(unwanted, None)
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
    nbformat.write(notebook, lesson)


def measure(lesson: Path, environment: dict[str, str], store: bool) -> None:
    # An empty folder: no finished run can be reloaded, and printed paths start at runs/.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [sys.executable, "-m", "nbhelpers", "run", str(lesson), "--output", "runs"]
        cache = {"NBHELPERS_CACHE": str(folder / "cache")}
        seconds, peak = run_watched(command, folder, environment | cache)
        print(f"{lesson.stem}: {seconds:.0f} s, {peak / 1e9:.2f} GB", flush=True)
        for metrics in map(read_json, folder.glob("runs/*/*/metrics.json")):
            if "unigram_loss" in metrics:
                loss, baseline = metrics["validation_loss"], metrics["unigram_loss"]
                print(
                    f"  {metrics['steps']:,} steps in {metrics['train_seconds']:.0f} s on "
                    f"{metrics['hardware']}: {loss:.3f} / {baseline:.3f} = {loss / baseline:.3f}"
                )
        if store:
            store_outputs(next(folder.glob("runs/*.ipynb")), lesson)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="LESSON")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--store", action="store_true", help="keep the outputs in notebooks/")
    mode.add_argument("--slow-laptop", action="store_true", help="one core and no bf16 (Linux)")
    options = parser.parse_args()

    environment = os.environ | {"NBHELPERS_PRESET": "workshop", "NBHELPERS_REQUIRE_DATA": "1"}
    if options.slow_laptop:
        environment["ONEDNN_MAX_CPU_ISA"] = "AVX2"
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for lesson in [find_notebook(name) for name in options.names] or lessons():
        measure(lesson.resolve(), environment, options.store)


if __name__ == "__main__":
    main()
