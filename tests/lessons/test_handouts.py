import csv
import os
import subprocess
import sys

import nbformat
import pytest
from support import exercises, solutions

from nbhelpers.cli import main
from nbhelpers.system.lessons import find_notebook, lessons


def test_copies_have_no_outputs_and_never_replace_someones_work(tmp_path):
    (mine := tmp_path / lessons()[0].name).write_bytes(b"my work")
    assert main(["lessons", str(tmp_path)]) == 0
    assert mine.read_bytes() == b"my work"
    for lesson in lessons()[1:]:
        ours, copy = (
            nbformat.read(x, as_version=4).cells for x in (lesson, tmp_path / lesson.name)
        )
        assert [cell.source for cell in copy] == [cell.source for cell in ours]
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in copy)


def test_homework_has_no_solution_and_a_locked_check_for_each_exercise(tmp_path):
    assert main(["lessons", str(tmp_path), "--homework"]) == 0
    for lesson in lessons():
        notebook = nbformat.read(tmp_path / "source" / lesson.stem / lesson.name, as_version=4)
        assert "<summary>Solution" not in nbformat.writes(notebook)
        graded = [c for c in notebook.cells if c.metadata.get("nbgrader", {}).get("grade")]
        assert len({c.metadata.nbgrader.grade_id for c in graded}) == len(solutions(lesson))
        assert all(c.source.endswith("graded=True)") and c.metadata.nbgrader.locked for c in graded)


@pytest.mark.slow
def test_nbgrader_gives_nothing_for_nothing_and_all_for_the_solutions(tmp_path):
    """On the lesson in which our functions would otherwise stand in for missing ones."""
    lesson = find_notebook("08")
    main(["lessons", str(tmp_path), "--homework"])
    environment = os.environ | {
        "NBHELPERS_PRESET": "quick",
        "JUPYTER_DATA_DIR": str(tmp_path / "jupyter"),
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),  # noqa: PTH120
    }

    def nbgrader(*arguments):
        command = [sys.executable, "-m", "nbgrader", *arguments]
        subprocess.check_call(command, cwd=tmp_path, env=environment)

    nbgrader("generate_assignment", lesson.stem)
    for student, answers in {"empty": [], "complete": solutions(lesson)}.items():
        notebook = nbformat.read(tmp_path / "release" / lesson.stem / lesson.name, as_version=4)
        assert all("return ..." in cell.source for cell in exercises(notebook))
        for cell, answer in zip(exercises(notebook), answers, strict=False):
            cell.source += f"\n{answer}"
        notebook.cells[2].source += "\nSTEPS = 5"
        (folder := tmp_path / "submitted" / student / lesson.stem).mkdir(parents=True)
        nbformat.write(notebook, folder / lesson.name)
    nbgrader("autograde", lesson.stem)
    nbgrader("export")
    rows = csv.DictReader((tmp_path / "grades.csv").read_text("utf-8").splitlines())
    scores = {row["student_id"]: (float(row["score"]), float(row["max_score"])) for row in rows}
    assert scores == {"empty": (0, 5), "complete": (5, 5)}
