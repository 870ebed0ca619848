"""Run folders as a released version left them, stopped at step 3. Never regenerate them."""

import shutil
from pathlib import Path

import pytest
from support import tiny_settings

from nbhelpers.training import prepare, train

STORED = Path(__file__).with_name("stored")
SIZES = {"vocab_size": 280, "width": 16, "feed_forward": 16, "layers": 1, "steps": 6}


@pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_it_still_resumes(stored, practice, tmp_path, capsys):
    folder = shutil.copytree(stored, tmp_path / "run")
    settings = tiny_settings(stored.name.rpartition("-")[2], **SIZES)
    run = train(*prepare(practice, settings, folder), folder)
    assert "Resuming from step 3 " in capsys.readouterr().out
    assert run.metrics["steps"] == 6
