"""Runs that are stopped, damaged, moved, or opened by a version with more settings."""

import json
import signal
from dataclasses import dataclass

import pytest
from support import (
    at_step,
    largest_difference,
    prose,
    snapshot,
    stopping_at,
    tiny_arguments,
    tiny_settings,
    train_until_stopped,
)

from nbhelpers.cli import main
from nbhelpers.errors import NbhelpersError
from nbhelpers.settings import Settings
from nbhelpers.training import train


def truncate(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def flip_a_byte(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize("name", ["engine.pt", "state.json"])
@pytest.mark.parametrize("damage", [truncate, flip_a_byte, lambda file: file.unlink()])
def test_a_damaged_checkpoint_gives_way_to_the_older(data, tmp_path, capsys, name, damage):
    train(data, tiny_settings(), tmp_path / "whole")
    for step in (2, 4, 6):
        train_until_stopped(data, tiny_settings(), tmp_path / "run", step)
    _, newer = sorted((tmp_path / "run/checkpoints").iterdir())
    damage(newer / name)
    train(data, tiny_settings(), tmp_path / "run")
    assert (
        "is damaged, so an older checkpoint is used.\nResuming from step 4 "
        in capsys.readouterr().out
    )
    assert largest_difference(tmp_path / "whole", tmp_path / "run") == 0


def test_with_no_whole_checkpoint_nothing_is_touched(data, tmp_path):
    train_until_stopped(data, tiny_settings(), tmp_path / "run", 2)
    truncate(tmp_path / "run/checkpoints/step-000000002/engine.pt")
    before = snapshot(tmp_path / "run")
    with pytest.raises(NbhelpersError, match=r"engine\.pt is damaged"):
        train(data, tiny_settings(), tmp_path / "run")
    assert snapshot(tmp_path / "run") == before


@pytest.mark.parametrize(
    "name", ["metrics.json", "model/model.safetensors", "model/config.json", "model/tokenizer.json"]
)
def test_a_truncated_result_is_made_again_or_named(data, tmp_path, capsys, name):
    first = train(data, tiny_settings(), tmp_path / "run")
    whole = (first.folder / name).read_bytes()
    truncate(first.folder / name)
    assert train(data, tiny_settings(), first.folder) == first
    assert f"{name} is damaged" in capsys.readouterr().out
    assert (first.folder / name).read_bytes() == whole
    truncate(first.folder / name)
    (first.folder / "checkpoints").rename(tmp_path / "gone")
    with pytest.raises(NbhelpersError, match=f"{name} is damaged"):
        train(data, tiny_settings(), first.folder)


def test_sigterm_saves_as_ctrl_c_does(data, tmp_path, monkeypatch):
    before = signal.getsignal(signal.SIGTERM)
    at_step(monkeypatch, 4, lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        train(data, tiny_settings(), tmp_path / "run")
    assert (tmp_path / "run/checkpoints/step-000000004/engine.pt").is_file()
    assert signal.getsignal(signal.SIGTERM) == before


@pytest.mark.parametrize("continued", [False, True])
def test_the_folder_alone_resumes_a_run_even_when_moved(tmp_path, monkeypatch, capsys, continued):
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    rows = (f"{title};{body}" for title, body in zip(prose(600), prose(600, 1), strict=True))
    (project / "a.csv").write_text("\n".join(["title;body", *rows]), "utf-8")
    text = ["--corpus", "*.csv", "--column", "body", "--seed", "5"]
    arguments = [*tiny_arguments("mlm", "run", architecture="modernbert"), *text]
    if continued:
        assert main([*arguments, "--output", "start"]) == 0
        arguments = ["train", "mlm", "--from", "start", "--steps", "9", "--output", "run", *text]
    with stopping_at(4):
        assert main(arguments) == 130
        raise KeyboardInterrupt
    monkeypatch.chdir(tmp_path)
    project.rename(tmp_path / "moved")
    assert main(["train", "mlm", "--output", "moved/run", "--seed", "6"]) == 1
    assert "holds another run (seed was 5, now 6)" in capsys.readouterr().err
    assert main(["train", "mlm", "--output", "moved/run"]) == 0
    assert "Resuming from step 4 " in capsys.readouterr().out
    assert str(tmp_path) not in (tmp_path / "moved/run/run.json").read_text("utf-8")


def test_a_new_setting_orphans_no_run(data):
    @dataclass(frozen=True, kw_only=True)
    class Later(Settings):
        novelty: float = 1.0

    first = train(data, tiny_settings())
    assert train(data, Later(**tiny_settings().values())) == first
    assert train(data, Later(**tiny_settings().values(), novelty=2.0)).folder != first.folder


def test_a_newer_format_is_left_alone(data):
    record = train(data, tiny_settings()).folder / "run.json"
    record.write_text(json.dumps(json.loads(record.read_bytes()) | {"format": 99}), "utf-8")
    with pytest.raises(NbhelpersError, match="newer nbhelpers"):
        train(data, tiny_settings(), record.parent)
