"""Running measurements one at a time, each in a fresh process, and keeping finished ones."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nbhelpers.blocks import PackedCorpus
from nbhelpers.corpus import lesson_corpus
from nbhelpers.settings import Settings, choose_settings
from nbhelpers.system.machine import usable_cores
from nbhelpers.system.storage import cached_folder, digest, file_digest, read_json, runs_root
from nbhelpers.training import prepare

ROOT = Path(__file__).parent.parent
# keras-hub does not import under the newest Keras, so it gets an older one laid over ours.
KERAS_HUB = ["keras-hub==0.32.0", "keras==3.15.1"]
PEERS_CODE = [
    "benchmarks/peers.py",
    "benchmarks/clocks.py",
    "nbhelpers/settings/presets.py",
    "nbhelpers/system/machine.py",
    *(f"nbhelpers/training/engines/{name}.py" for name in ("muon", "recipe", "keras_optimizers")),
]
_CALL = """
import importlib, json, sys
from nbhelpers.system.storage import Path, write_json
module, function, options, result = json.loads(sys.argv[1])
write_json(Path(result), getattr(importlib.import_module(module), function)(**options))
"""


def prepared(
    objective: str, preset: str = "workshop", corpus: str | None = None, **changes: Any
) -> tuple[PackedCorpus, Settings]:
    usual = {"device": "cpu", "validation_tokens": 100_000}
    settings = choose_settings(objective, preset, **usual | changes)
    return prepare(lesson_corpus(corpus, settings), settings)


def measured(function: Callable[..., Any], who: str = "ours", **options: Any) -> Any:
    """`function(who, **options)`, from runs/benchmarks if the same code has measured it before."""
    module = f"benchmarks.{Path(function.__code__.co_filename).stem}"
    machine = [usable_cores(), os.environ.get("ONEDNN_MAX_CPU_ISA")]
    code = ["constraints.txt", f"{module.replace('.', '/')}.py"]
    code += ["nbhelpers/**/*.py"] if who == "ours" else PEERS_CODE
    versions = [file_digest(file) for pattern in code for file in sorted(ROOT.glob(pattern))]
    key = digest(module, function.__name__, who, options, machine, versions)
    result = runs_root() / "benchmarks" / f"{key}.json"
    if not result.exists():
        environment = os.environ | {"NBHELPERS_REQUIRE_DATA": "1"}
        if who == "keras-hub":
            environment["PYTHONPATH"] = str(cached_folder("peers", digest(KERAS_HUB), _install))
        job = json.dumps([module, function.__name__, {"who": who} | options, str(result)])
        done = subprocess.run(
            [sys.executable, "-c", _CALL, job], env=environment, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr[-3000:])
    return read_json(result)


def _install(folder: Path) -> None:
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
    subprocess.check_call([*pip, "--target", str(folder), *KERAS_HUB])
