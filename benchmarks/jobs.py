"""Running measurements one at a time, each in a fresh process, and keeping finished ones."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nbhelpers.machine import usable_cores
from nbhelpers.storage import cached_folder, digest, read_json, runs_root

# keras-hub does not import under the newest Keras, so it gets an older one laid over ours.
KERAS_HUB = ["keras-hub==0.32.0", "keras==3.15.1"]
_CALL = """
import importlib, json, sys
from nbhelpers.storage import Path, write_json
module, function, options, result = json.loads(sys.argv[1])
write_json(Path(result), getattr(importlib.import_module(module), function)(**options))
"""


def measured(function: Callable[..., Any], keras_hub: bool = False, **options: Any) -> Any:
    """The function's result, from runs/benchmarks if an earlier attempt got that far."""
    module = f"benchmarks.{Path(function.__code__.co_filename).stem}"
    machine = [usable_cores(), os.environ.get("ONEDNN_MAX_CPU_ISA")]
    result = runs_root() / "benchmarks" / f"{digest(function.__name__, options, machine)}.json"
    if not result.exists():
        environment = os.environ | {"NBHELPERS_REQUIRE_DATA": "1"}
        if keras_hub:
            environment["PYTHONPATH"] = str(cached_folder("peers", digest(KERAS_HUB), _install))
        job = json.dumps([module, function.__name__, options, str(result)])
        done = subprocess.run(
            [sys.executable, "-c", _CALL, job], env=environment, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr[-3000:])
    return read_json(result)


def _install(folder: Path) -> None:
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
    subprocess.check_call([*pip, "--target", str(folder), *KERAS_HUB])
