"""Whole lessons, at the `quick` preset."""

import re
import subprocess

import nbformat
import pytest
from support import linked_environment, with_solutions

from nbhelpers.cli.runner import run_notebooks
from nbhelpers.exercises.feedback import CORRECT
from nbhelpers.system.lessons import lessons

pytestmark = pytest.mark.slow
every_lesson = pytest.mark.parametrize("lesson", lessons(), ids=lambda path: path.stem)


def printed(cell):
    return "".join(output.get("text", "") for output in cell.get("outputs", []))


@every_lesson
def test_it_runs_on_real_text_and_its_solutions_are_right(lesson, esperanto, tmp_path):
    nbformat.write(with_solutions(lesson), tmp_path / lesson.name)
    [copy] = run_notebooks([tmp_path / lesson.name], {"PRESET": "quick"})
    cells = nbformat.read(copy, as_version=4).cells
    exercises = [cell for cell in cells if "exercise" in cell.metadata.get("tags", [])]
    assert exercises
    assert all(CORRECT in printed(cell) for cell in exercises)
    assert not [o.text for c in cells for o in c.get("outputs", []) if o.get("name") == "stderr"]


@every_lesson
def test_offline_it_says_so_and_prints_the_same_checked_outputs(lesson, offline, capsys):
    [copy] = run_notebooks([lesson], {"PRESET": "quick"})
    assert re.search(
        "no connection|synthetic passages", str(capsys.readouterr()) + copy.read_text("utf-8")
    )
    committed, executed = (
        [
            printed(cell)
            for cell in nbformat.read(path, as_version=4).cells
            if "nbval-check-output" in cell.metadata.get("tags", [])
        ]
        for path in (lesson, copy)
    )
    assert executed == committed


@pytest.mark.parametrize(
    ("name", "left_out"),
    [("02_gpt2_tensorflow", "torch|accelerate|functorch"), ("03", "tensorflow|keras")],
)
def test_a_lesson_runs_where_the_other_framework_is_not_installed(name, left_out, tmp_path):
    python = linked_environment(tmp_path, left_out)
    assert subprocess.call([python, "-c", f"import {left_out.split('|')[0]}"]) == 1
    arguments = ["run", name, "--preset", "quick", "-p", "CORPUS", "practice", "-p", "STEPS", "60"]
    result = subprocess.run([python, "-m", "nbhelpers", *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Beats the frequency baseline: True" in result.stdout
