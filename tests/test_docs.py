import csv
import re
import shlex
import shutil
from pathlib import Path

import pytest

from nbhelpers.classifying.reading import read_labelled
from nbhelpers.cli import build_parser, main
from nbhelpers.corpus.downloads import fetch, pinned_files
from nbhelpers.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.slow
@pytest.mark.tensorflow
def test_the_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/helpers.md").read_text("utf-8"), re.S
    )
    exec("\n".join(examples), {})
    assert "exact match" in capsys.readouterr().out


@pytest.mark.slow
def test_the_way_from_text_to_a_classifier_works(esperanto, tmp_path, monkeypatch, capsys):
    """Only the minutes are cut."""
    monkeypatch.chdir(tmp_path)
    Path("my-texts").mkdir()
    shutil.copy(fetch(pinned_files("esperanto")[0]), "my-texts")
    for name, pinned in zip(("labelled", "fresh"), pinned_files("esperanto-topics"), strict=False):
        with Path(f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *read_labelled(fetch(pinned))])
    page = (ROOT / "docs/text-to-classifier.md").read_text("utf-8")
    for line in re.findall(r"^nbhelpers (.*)", page, re.M):
        assert main(shlex.split(line.replace("--minutes 2", "--minutes 0.03"))) == 0
    said = capsys.readouterr().out
    assert all(each in said for each in ("is ahead of", "TF-IDF", '"probabilities"', "macro F1"))
    assert Path("curves.png").is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.tensorflow
def test_the_helpers_that_are_listed_exist():
    table = (ROOT / "docs/helpers.md").read_text("utf-8").split("## The smaller helpers")[1]
    rows = re.findall(r"^\| (`.*?) \| (.*?) \|", table, re.M)
    assert len(rows) > 10
    for row in rows:
        modules, names = (re.findall(r"`(.+?)`", cell) for cell in row)
        for module in modules:
            exec(f"from nbhelpers.{module} import {', '.join(names)}")


def test_troubleshooting_quotes_our_errors_as_they_are_worded():
    page = (ROOT / "docs/troubleshooting.md").read_text("utf-8")
    section = page.split("## From nbhelpers")[1].split("\n## ")[0]
    source = "".join(file.read_text("utf-8") for file in ROOT.glob("nbhelpers/**/*.py"))
    quoted = re.findall(r"`(.+?)`", "".join(re.findall(r"^\| (.*?) \|", section, re.M)))
    assert len(quoted) > 10
    assert [words for words in quoted if words not in source] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_the_commands_that_a_page_shows_are_understood(page):
    blocks = "".join(re.findall(r"```\w*\n(.*?)```", page.read_text("utf-8"), re.S))
    for line in re.findall(r"\bnbhelpers ([a-z]+\b[^#\n]*)", blocks):
        if "[" not in line:  # that would be a synopsis
            assert build_parser().parse_args(shlex.split(line)).action
    for target in re.findall(r"^make ([\w-]+)", blocks, re.M):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text("utf-8")


def test_every_setting_is_described():
    page = (ROOT / "docs/training.md").read_text("utf-8")
    missing = {name for name in Settings.types() if f"`{name}`" not in page}
    assert missing == {"objective", "preset", "start_from"}  # these have flags of their own
