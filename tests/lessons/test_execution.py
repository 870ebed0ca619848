"""Whole lessons, at the `quick` preset."""

import re
import subprocess

import nbformat
import pytest
from support import exercises, linked_environment, with_solutions

from nbhelpers.cli.runner import run_notebooks
from nbhelpers.exercises.feedback import CORRECT
from nbhelpers.system.lessons import lessons

pytestmark = pytest.mark.slow
every_lesson = pytest.mark.parametrize("lesson", lessons(), ids=lambda path: path.stem)


def printed(cell):
    return "".join(output.get("text", "") for output in cell.get("outputs", []))


@every_lesson
def test_offline_it_says_so_and_its_solutions_and_checked_outputs_hold(
    lesson, offline, capsys, tmp_path
):
    """nbval runs it on real text, with no exercise answered."""
    nbformat.write(with_solutions(lesson), tmp_path / lesson.name)
    [copy] = run_notebooks([tmp_path / lesson.name], {"PRESET": "quick"})
    notebook = nbformat.read(copy, as_version=4)
    assert exercises(notebook)
    assert all(CORRECT in printed(cell) for cell in exercises(notebook))
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    assert all("no connection" in each.text for each in outputs if each.get("name") == "stderr")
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
