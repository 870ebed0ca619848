import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from checks.address import ROOT
from nbhelpers.cli import examining as doctor
from nbhelpers.cli import main
from nbhelpers.corpus.downloads import pinned_files
from nbhelpers.system import machine, versions


@pytest.mark.tensorflow
def test_this_machine_is_ready_even_offline(offline, capsys):
    assert main(["doctor"]) == 0
    said = capsys.readouterr().out
    for expected in ("torch uses", "tensorflow uses", f"0 of {len(pinned_files())} files"):
        assert expected in said
    assert "nbhelpers download" in said


@pytest.mark.parametrize(
    ("name", "found", "level", "advice"),
    [
        ("transformers", "4.57.1", "FAULT", 'pip install "transformers>=5.15'),
        ("transformers", "5.15.0", "ok", ""),
        ("transformers", "10.0", "note", "pip install transformers=="),
        ("tokenizers", None, "FAULT", "pip install"),
        ("accelerate", None, "note", '".[torch]"'),
    ],
)
def test_a_version_is_held_against_the_tested_range(monkeypatch, name, found, level, advice):
    monkeypatch.setattr(versions, "installed", lambda _: found)
    monkeypatch.setattr(versions, "find_spec", lambda _: found)
    finding = doctor.library(name)
    assert finding.level == level
    assert advice in finding.advice


def test_a_framework_that_cannot_be_imported_is_a_fault_with_its_cause(tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("raise OSError('DLL load failed')", "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert doctor.device("torch")[:3] == (
        "FAULT",
        "torch uses",
        "nothing: OSError: DLL load failed",
    )


def test_a_broken_library_still_gets_a_report(tmp_path):
    (tmp_path / "pyarrow.py").write_text("raise ValueError('numpy.dtype size changed')", "utf-8")
    code = (
        "from nbhelpers import cli; from nbhelpers.cli import examining as doctor;"
        "doctor.device = lambda name: doctor.Finding('ok', name, '');"
        "exit(cli.main(['doctor']))"
    )
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert result.returncode == 1
    assert b"FAULT imports          ValueError: numpy.dtype size changed" in result.stdout


def test_a_containers_memory_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    for limit, level in ((2**31, "note"), (2**30, "FAULT")):
        (tmp_path / "memory.max").write_text(f"{limit}\n", "utf-8")
        assert doctor.memory(machine.usable_memory() / 1e9).level == level
    (tmp_path / "memory.max").write_text("max\n", "utf-8")
    assert machine.usable_memory() > 2**30


def test_damaged_data_and_an_unusable_folder_fail_the_command(tmp_path, monkeypatch, capsys):
    damaged = tmp_path / pinned_files()[0].file
    damaged.parent.mkdir()
    damaged.touch()
    monkeypatch.setenv("NBHELPERS_DATA", str(tmp_path))
    monkeypatch.setenv("NBHELPERS_RUNS", str(damaged / "runs"))
    monkeypatch.setattr(doctor, "device", lambda name: doctor.Finding("ok", name, ""))
    assert main(["doctor"]) == 1
    said = capsys.readouterr()
    assert "SHA-256" in said.out
    assert "for: runs, data." in said.err


def test_no_requirement_would_upgrade_what_colab_has():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    wanted = map(Requirement, project["dependencies"] + extras["torch"] + extras["tensorflow"])
    floor = versions.tested("floor")
    met = {
        r.name: floor[key] in r.specifier
        for r in wanted
        if (key := r.name.replace("-", "_")) in floor
    }
    assert len(met) >= len(versions.MAIN)
    assert all(met.values()), met
