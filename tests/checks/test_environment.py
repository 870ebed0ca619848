import sys
import tomllib

import pytest

from checks import environment
from checks.address import ROOT
from nbhelpers.cli import main
from nbhelpers.system import versions
from nbhelpers.system.lessons import lessons, runnable_lessons


@pytest.mark.parametrize(
    ("system", "macos", "python", "said"),
    [
        ("linux-x86_64", "", (3, 12), "3.13 or newer"),
        ("macosx-10.15-x86_64", "15.1", (3, 14), "Intel Macs"),
        ("macosx-11.0-arm64", "13.6", (3, 14), "macOS 14"),
        ("win-arm64", "", (3, 14), "x64 Python"),
        ("macosx-11.0-arm64", "14.0", (3, 15), None),
        ("linux-aarch64", "", (3, 13), None),
        ("win-amd64", "", (3, 14), None),
    ],
)
def test_a_machine_with_no_pytorch_is_told_what_to_do(system, macos, python, said):
    found = environment.obstacle(system, macos, python)
    assert said in found if said else not found


def test_another_pythons_environment_is_rebuilt_and_our_own_is_kept(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python").write_text("#!/bin/sh\necho '(3, 11)'\n", "utf-8")
    (tmp_path / "bin/python").chmod(0o755)
    for name in ("pyvenv.cfg", "has-torch"):
        (tmp_path / name).touch()
    environment.main(tmp_path)
    assert not (tmp_path / "has-torch").exists()
    (tmp_path / "has-torch").touch()
    environment.main(tmp_path)
    assert (tmp_path / "has-torch").exists()


def test_a_python_with_no_tensorflow_gets_one_sentence(monkeypatch, capsys, runs):
    monkeypatch.setattr(versions, "find_spec", lambda name: name != "tensorflow")
    monkeypatch.setattr(versions, "TENSORFLOW_PYTHON", (3, sys.version_info.minor - 1))
    assert runnable_lessons() == [lesson for lesson in lessons() if "02" not in lesson.name]
    assert main(["run", "02"]) == 1
    assert main(["train", "clm", "--corpus", "practice", "--output", str(runs)]) == 1
    said = capsys.readouterr().err.splitlines()
    assert len(said) == 3
    assert all(f"need Python 3.{sys.version_info.minor - 1}, since" in line for line in said)
    assert not runs.exists()


def test_the_files_agree_on_the_pythons():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["requires-python"] == ">={}.{}".format(*environment.OLDEST_PYTHON)
    major, minor = versions.TENSORFLOW_PYTHON
    assert (ROOT / ".python-version").read_text("utf-8") == f"{major}.{minor}\n"
    for requirement in project["optional-dependencies"]["tensorflow"]:
        assert requirement.endswith(f"python_version < '{major}.{minor + 1}'")
