"""People keep their copies of the lessons. These are the code cells of each release."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

RELEASED = {
    f"{file.stem}-{name}": cells
    for file in Path(__file__).parent.glob("released-*.json")
    for name, cells in json.loads(file.read_bytes()).items()
}


@pytest.mark.slow
@pytest.mark.parametrize("lesson", RELEASED)
def test_a_released_lesson_still_runs(lesson, esperanto, tmp_path):
    parameters, *rest = RELEASED[lesson]
    code = "\n".join([parameters, "PRESET, STEPS = 'quick', 10", *rest, "print('The end')"])
    (tmp_path / "lesson.py").write_text(code, "utf-8")
    environment = os.environ | {"PYTHONUTF8": "1"}
    said = subprocess.check_output([sys.executable, "lesson.py"], cwd=tmp_path, env=environment)
    assert said.strip().endswith(b"The end")
