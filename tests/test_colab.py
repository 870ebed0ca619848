"""Against a stand-in for Colab's own package, which exists nowhere else."""

import sys
from pathlib import Path
from unittest import mock

import pytest
from support import tiny_settings

from nbhelpers import colab
from nbhelpers.corpus.choosing import chosen_files
from nbhelpers.errors import NbhelpersError
from nbhelpers.system.storage import runs_root
from nbhelpers.training import train


@pytest.fixture
def google(monkeypatch, tmp_path):
    package = mock.Mock()
    for name, module in {"": package, ".drive": package.drive, ".files": package.files}.items():
        monkeypatch.setitem(sys.modules, f"google.colab{name}", module)
    monkeypatch.setattr(colab, "MOUNT", tmp_path / "drive")
    return package


def test_runs_go_to_drive_only_while_that_is_wanted(google, data, runs, tmp_path):
    colab.keep_runs_on_drive(False)
    assert (runs_root(), google.drive.mount.called) == (runs, False)
    colab.keep_runs_on_drive(True)
    google.drive.mount.assert_called_once_with(str(tmp_path / "drive"))
    assert train(data, tiny_settings(steps=1)).folder.is_relative_to(tmp_path / "drive/MyDrive")
    colab.keep_runs_on_drive(False)
    assert runs_root() == Path("runs")


def test_an_upload_gives_its_files(google):
    google.files.upload.return_value = {"a.txt": b""}
    assert chosen_files("upload") == [Path("a.txt")]


def test_elsewhere_both_are_refused(runs):
    for attempt in (colab.keep_runs_on_drive, colab.uploaded_files):
        with pytest.raises(NbhelpersError, match="only in Colab"):
            attempt()
    assert runs_root() == runs
