"""Time whole lessons at `workshop` on the real data, from empty caches, and watch their memory."""

import argparse
import base64
import os
import sys
import tempfile
from pathlib import Path

import nbformat

from benchmarks.watching import run_watched
from nbhelpers.system.lessons import find_notebook, lessons
from nbhelpers.system.storage import read_json

README_FIGURE = Path(__file__).parent.parent / "docs/grammar.png"


def store_outputs(executed: Path, lesson: Path) -> None:
    notebook = nbformat.read(executed, as_version=4)
    for unwanted in ("papermill", "widgets"):
        notebook.metadata.pop(unwanted, None)
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):  # any viewer shows that, at half the size
                output.data.pop("text/html", None)
                if output.data["text/plain"].startswith("Grammar probes"):
                    README_FIGURE.write_bytes(base64.b64decode(output.data["image/png"]))
    nbformat.write(notebook, lesson)


def around_training(executed: Path, seconds: float, train_seconds: float) -> str:
    """The wait for the training cell, and all that it does but train: set up, score, draw, save."""
    cells = nbformat.read(executed, as_version=4).cells
    durations = [cell.metadata.papermill.duration for cell in cells]
    longest = durations.index(max(durations))
    wait, extra = seconds - sum(durations[longest:]), durations[longest] - train_seconds
    return f"its cell starts after {wait:.0f} s, and takes {extra:.1f} s more than the training"


def measure(lesson: Path, folder: Path, environment: dict[str, str], store: bool) -> None:
    earlier = set(folder.glob("runs/*/*/metrics.json"))
    executed = folder / f"runs/{lesson.stem}.executed.ipynb"
    command = [sys.executable, "-m", "nbhelpers", "run", str(lesson), "--output", "runs"]
    with tempfile.TemporaryDirectory() as cache:
        seconds, peak = run_watched(command, folder, environment | {"NBHELPERS_CACHE": cache})
    print(f"{lesson.stem}: {seconds:.0f} s, {peak / 1e9:.2f} GB", flush=True)
    made = set(folder.glob("runs/*/*/metrics.json")) - earlier
    for metrics in map(read_json, made):
        result = metrics.get("scores")
        if not result:
            loss, baseline = metrics["validation_loss"], metrics["unigram_loss"]
            result = f"{loss:.3f} / {baseline:.3f} = {loss / baseline:.3f}"
        effort = f"{metrics['steps']:,} steps in {metrics['train_seconds']:.0f} s"
        print(f"  {effort} on {metrics['hardware']}: {result}", flush=True)
        if "unigram_loss" in metrics and len(made) == 1:
            print(f"  {around_training(executed, seconds, metrics['train_seconds'])}", flush=True)
    if store:
        store_outputs(executed, lesson)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="LESSON")
    parser.add_argument("--folder", help="work here and keep the runs, so that 04 can use 01's")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--store", action="store_true", help="keep the outputs in notebooks/")
    mode.add_argument("--slow-laptop", action="store_true", help="one core and no bf16 (Linux)")
    options = parser.parse_args()

    environment = os.environ | {"NBHELPERS_PRESET": "workshop", "NBHELPERS_REQUIRE_DATA": "1"}
    if options.slow_laptop:
        environment["ONEDNN_MAX_CPU_ISA"] = "AVX2"
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    # An empty folder: no finished run can be reloaded, and printed paths start at runs/.
    with tempfile.TemporaryDirectory() as empty:
        folder = Path(options.folder or empty)
        for lesson in [find_notebook(name) for name in options.names] or lessons():
            measure(lesson.resolve(), folder, environment, options.store)


if __name__ == "__main__":
    main()
