"""Rules that keep the committed lessons readable, and keep their checks from passing falsely."""

import ast
import json
import re

import nbformat
import pytest
from nbconvert import HTMLExporter

from checks.address import ROOT, address
from nbhelpers.system.lessons import lessons


@pytest.fixture(params=lessons(), ids=lambda path: path.stem)
def lesson(request):
    return nbformat.read(request.param, as_version=4)


def code_cells(lesson):
    return [cell for cell in lesson.cells if cell.cell_type == "code"]


def tagged(lesson, tag):
    return [cell for cell in lesson.cells if tag in cell.metadata.get("tags", [])]


def test_it_was_executed_from_top_to_bottom(lesson):
    """nbval compares nothing in a cell with no execution count."""
    counts = [cell.execution_count for cell in code_cells(lesson)]
    assert counts == list(range(1, len(counts) + 1))
    for cell in code_cells(lesson):
        assert not any(out.get("name") == "stderr" or "ename" in out for out in cell.outputs)


def test_nbval_has_outputs_to_compare(lesson):
    compared = tagged(lesson, "nbval-check-output")
    assert len(compared) >= 5
    assert all(cell.outputs for cell in compared)


def test_cells_are_short_plain_python_that_cannot_fail_quietly(lesson):
    for cell in code_cells(lesson):
        tree = ast.parse(cell.source)  # refuses `!` and `%` lines, whose failures do not count
        assert not re.search(r"SystemExit|\b(exit|quit)\(|get_ipython|os\.system", cell.source)
        assert "raises-exception" not in cell.metadata.get("tags", [])
        lines = sum(bool(line) for line in cell.source.splitlines())
        assert lines <= 8 or cell in tagged(lesson, "parameters"), cell.source
        defines = any(isinstance(node, ast.FunctionDef | ast.ClassDef) for node in ast.walk(tree))
        assert not defines or cell in tagged(lesson, "exercise")


def test_it_has_the_parts_of_a_lesson(lesson):
    assert "You will learn" in lesson.cells[0].source
    assert "**Time:**" in lesson.cells[0].source
    assert "## Key points" in lesson.cells[-1].source
    assert len(tagged(lesson, "parameters")) == 1
    assert len(tagged(lesson, "exercise")) == len(tagged(lesson, "solution")) >= 2
    assert any("\ndef " in f"\n{cell.source}" for cell in tagged(lesson, "exercise"))


@pytest.mark.parametrize("path", lessons(), ids=lambda path: path.stem)
def test_it_opens_in_colab_and_binder_from_itself_and_from_the_readme(path):
    cells = nbformat.read(path, as_version=4).cells
    for page in (cells[0].source, (ROOT / "README.md").read_text("utf-8")):
        assert f"google.com/github/{address()}/blob/main/notebooks/{path.name})" in page
        assert f"/v2/gh/{address()}/HEAD?urlpath=lab/tree/notebooks/{path.name})" in page
    first = nbformat.read(lessons()[0], as_version=4).cells[1].source
    assert cells[1].source == first.replace(
        "[torch]", "[tensorflow]" if "02" in path.name else "[torch]"
    )
    assert f'"https://github.com/{address()}"' in first


def test_github_can_render_it(lesson):
    text = json.dumps(lesson)
    assert "widget" not in text
    assert len(text) < 1_000_000
    assert lesson.metadata.kernelspec.name == "python3"
    assert "Key points" in HTMLExporter().from_notebook_node(lesson)[0]


def test_outputs_are_from_real_text_and_show_no_local_path(lesson):
    outputs = [output for cell in code_cells(lesson) for output in cell.outputs]
    for output in outputs:
        text = output.get("text") or output.data["text/plain"]
        assert not re.search(r"(?<![\w.<])/(home|root|tmp|Users|usr|var|work)/|\(synthetic\)", text)
        if "image/png" in output.get("data", {}):
            assert output.metadata["image/png"]["alt"]
