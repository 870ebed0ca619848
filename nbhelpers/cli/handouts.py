"""Copies of the lessons for learners: with no outputs, or as homework for nbgrader."""

import ast
import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell

from nbhelpers.errors import NbhelpersError
from nbhelpers.system.lessons import lessons
from nbhelpers.system.storage import written_whole

NBGRADER_CONFIG = """c = get_config()  # noqa: F821

# A cell may train for minutes, and nbgrader allows 30 seconds.
c.ExecutePreprocessor.timeout = 1200
# The answer cells hold outlines for the learner to fill in, and no solutions.
c.ClearSolutions.enabled = False
"""


def copy_lessons(folder: Path, homework: bool = False) -> list[Path]:
    """Return the new copies. A file that is there already may hold someone's work, and stays."""
    if folder.is_file():
        raise NbhelpersError(f"{folder} is a file. Name a folder for the lessons.")
    copied = []
    for lesson in lessons():
        copy = (folder / "source" / lesson.stem if homework else folder) / lesson.name
        if _write_new(copy, nbformat.writes(_handout(lesson, homework)) + "\n"):
            copied.append(copy)
    if homework and not _write_new(config := folder / "nbgrader_config.py", NBGRADER_CONFIG):
        print(f"{config} is kept as it is. It needs these settings:\n{NBGRADER_CONFIG}")
    return copied


def _write_new(path: Path, text: str) -> bool:
    if is_new := not path.exists():
        with written_whole(path) as partial:
            partial.write_text(text, "utf-8")
    return is_new


def _handout(lesson: Path, homework: bool) -> Any:
    notebook = nbformat.read(lesson, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    if homework:
        [imported] = {
            line
            for cell in notebook.cells
            for line in re.findall(r"^from nbhelpers.exercises import .*", cell.source, re.M)
        }
        notebook.cells = [new for cell in notebook.cells for new in _as_homework(cell, imported)]
    return notebook


def _as_homework(cell: Any, imported: str) -> list[Any]:
    """An exercise becomes a cell for the answer, and a locked one whose check raises."""
    tags = cell.metadata.get("tags", [])
    if "exercise" not in tags:
        return [] if "solution" in tags else [cell]
    cell.source, checking = split_exercise(cell.source)
    test = new_code_cell(f"{imported}\n\n{checking.removesuffix(')')}, graded=True)")
    name = re.findall(r"check\.(\w+)", checking)[0]
    common = {"schema_version": 3, "task": False}
    cell.metadata.nbgrader = {"grade_id": f"{name}_answer", "solution": True, **common}
    cell.metadata.nbgrader |= {"grade": False, "locked": False}
    test.metadata.nbgrader = {"grade_id": name, "solution": False, **common}
    test.metadata.nbgrader |= {"grade": True, "locked": True, "points": 1}
    return [cell, test]


def split_exercise(source: str) -> tuple[str, str]:
    """What the learner fills in, and the last statement, which checks it."""
    lines, start = source.splitlines(), ast.parse(source).body[-1].lineno - 1
    return "\n".join(lines[:start]).rstrip(), "\n".join(lines[start:])
