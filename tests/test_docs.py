import re
from dataclasses import fields
from pathlib import Path

import pytest

from nbhelpers.settings import Settings

ROOT = Path(__file__).parent.parent


@pytest.mark.slow
def test_the_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/helpers.md").read_text("utf-8"), re.S
    )
    exec("\n".join(examples), {})
    assert "exact match" in capsys.readouterr().out


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_setting_is_described():
    page = (ROOT / "docs/training.md").read_text("utf-8")
    missing = {field.name for field in fields(Settings) if f"`{field.name}`" not in page}
    assert missing == {"objective", "preset", "start_from"}  # these have flags of their own
