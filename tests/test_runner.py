import json
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from nbhelpers.cli.runner import run_notebooks
from nbhelpers.errors import NbhelpersError
from nbhelpers.system.lessons import find_notebook

PARAMETERS = "FLAG = False\nSEED: int = 0\nMINUTES: float = None\nNAME: str = None"


@pytest.fixture
def notebook(tmp_path):
    def notebook(*sources):
        cells = [new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]})]
        path = tmp_path / "my {odd} lesson.ipynb"
        content = new_notebook(cells=cells + [new_code_cell(source) for source in sources])
        content.metadata["kernelspec"] = {
            "name": "python3",
            "display_name": "",
            "language": "python",
        }
        nbformat.write(content, path)
        return path

    return notebook


def test_parameters_arrive_typed_in_this_environments_kernel(notebook, tmp_path, monkeypatch):
    stranger = tmp_path / "jupyter/kernels/python3"
    stranger.mkdir(parents=True)
    (stranger / "kernel.json").write_text(json.dumps({"argv": ["no-such-python"]}), "utf-8")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    path = notebook("import sys; print([FLAG, SEED, MINUTES, NAME, sys.prefix])")
    original = path.read_bytes()
    given = {"FLAG": "true", "SEED": "3", "MINUTES": "0.5", "NAME": '007 "x" \\'}
    [copy] = run_notebooks([path], given, output=tmp_path)
    printed = nbformat.read(copy, 4).cells[-1].outputs[0].text
    assert printed == f"{[True, 3, 0.5, given['NAME'], sys.prefix]}\n"
    assert path.read_bytes() == original


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"SEDE": "1"}, "Unknown parameter SEDE.*SEED"),
        ({"SEED": "1.5"}, "SEED must be int"),
        ({"SEED": True}, "SEED must be int"),
        ({"MINUTES": "soon"}, "MINUTES must be float"),
        ({"FLAG": "yes"}, "FLAG must be bool"),
    ],
)
def test_bad_parameters_are_refused_before_anything_runs(notebook, runs, parameters, message):
    with pytest.raises(NbhelpersError, match=message):
        run_notebooks([notebook()], parameters)
    assert not runs.exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("1 / 0", r"failed in cell \[3\] \(`1 / 0`\)\nZeroDivisionError"),
        ("raise SystemExit(0)", r"exited in cell \[3\]"),
        ("import os; os._exit(1)", "lost its kernel"),
    ],
)
def test_a_failure_names_notebook_cell_and_error_and_keeps_the_copy(
    notebook, runs, source, message
):
    with pytest.raises(NbhelpersError, match=f"(?s)lesson.ipynb {message}.* pinned version"):
        run_notebooks([notebook("print('so far')", source, "print('too far')")])
    [copy] = runs.iterdir()
    outputs = [
        output for cell in nbformat.read(copy, 4).cells for output in cell.get("outputs", [])
    ]
    assert outputs[0].text == "so far\n"


@pytest.mark.parametrize("name", ["1", "01", "esperberto", "01_esperberto.ipynb"])
def test_lessons_are_found_by_number_or_name(name):
    assert find_notebook(name).name == "01_esperberto.ipynb"


def test_a_learners_copy_is_not_taken_for_the_lesson(monkeypatch):
    names = ["01_a-Copy1.ipynb", "01_a.executed.ipynb", "01_a.ipynb", "Untitled.ipynb"]
    monkeypatch.setattr("nbhelpers.system.lessons.shipped", lambda _: list(map(Path, names)))
    assert find_notebook("01") == Path("01_a.ipynb")


def test_what_is_not_a_notebook_is_a_clear_error(tmp_path):
    with pytest.raises(NbhelpersError, match="The lessons are: 01_esperberto"):
        run_notebooks(["nonsense"])
    (tmp_path / "a.ipynb").write_text("prose", encoding="utf-8")
    with pytest.raises(NbhelpersError, match="not a notebook"):
        run_notebooks([tmp_path / "a.ipynb"])


def test_the_kernels_own_unfinished_task_is_not_reported_but_a_notebooks_is(notebook, capfd):
    """ipykernel leaves one behind only now and then, so this logs what asyncio would."""
    report = "logging.getLogger('asyncio').error('Task was destroyed: <Task coro=<{}()>>')"
    names = ("Kernel.dispatch_control", "my_download")
    run_notebooks([notebook("import logging", *map(report.format, names))])
    said = capfd.readouterr().err
    assert [name in said for name in names] == [False, True]
