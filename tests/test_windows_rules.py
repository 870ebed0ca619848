"""Linux renames and deletes almost anything. Here it is held to what Windows allows."""

import os
import shutil
from pathlib import Path

import psutil
import pytest
from support import tiny_settings, train_until_stopped

from nbhelpers.cli.handouts import copy_lessons
from nbhelpers.corpus import load_corpus
from nbhelpers.settings.presets import PRESETS
from nbhelpers.system import storage
from nbhelpers.tokenizer import save_tokenizer
from nbhelpers.training import prepare, train


@pytest.fixture
def breaches(monkeypatch, tmp_path):
    found, process = [], psutil.Process()
    monkeypatch.setenv("NBHELPERS_CACHE", str(tmp_path / "cache"))

    def watched(action):
        def checked(*paths, **options):
            ours = [Path(path) for path in paths if Path(path).is_relative_to(tmp_path)]
            in_use = (*process.open_files(), *process.memory_maps()) if ours else ()
            held = [each.path for each in in_use if not each.path.endswith(".lock")]
            found.extend(
                f"{p} is open" for p in ours if any(Path(h).is_relative_to(p) for h in held)
            )
            found.extend(f"{path} is a folder" for path in ours[1:] if path.is_dir())
            found.extend(
                f"{path} has a forbidden name" for path in ours if set(path.name) & set('<>:"|?*')
            )
            return action(*paths, **options)

        return checked

    for module, name in ((os, "replace"), (os, "rename"), (os, "unlink"), (shutil, "rmtree")):
        monkeypatch.setattr(module, name, watched(getattr(module, name)))
    return found


def test_the_rules_are_in_force(breaches, tmp_path):
    with storage.written_whole(tmp_path / "a") as partial:
        file = partial.open("wb")
    file.close()
    (tmp_path / "b").mkdir()
    with storage.written_whole(tmp_path / "b") as partial:
        partial.mkdir()
    assert [breach.partition(" ")[2] for breach in breaches] == ["is open", "is a folder"]


@pytest.mark.parametrize("objective", PRESETS)
def test_a_run_from_file_to_model_keeps_them(objective, practice, breaches, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(practice.train[:200]["text"]), "utf-8")
    settings, folder = tiny_settings(objective, steps=None, passes=1.5), tmp_path / "run"
    data, settings = prepare(load_corpus(tmp_path / "a.txt"), settings)
    train_until_stopped(data, settings, folder, step=3)
    train(*prepare(data.corpus, settings, folder), folder)
    for _ in range(2):
        save_tokenizer(data.tokenizer, tmp_path / "tokenizer.json")
        copy_lessons(tmp_path / "course")
    assert breaches == []


def refuse(times, action):
    refusals = [PermissionError("in use by another process")] * times

    def scanned(*paths):
        if refusals:
            raise refusals.pop()
        return action(*paths)

    return scanned


def test_a_virus_scanner_is_waited_for(tmp_path, monkeypatch, waits):
    monkeypatch.setattr(os, "replace", refuse(3, os.replace))
    storage.write_json(tmp_path / "a.json", [1])
    assert (storage.read_json(tmp_path / "a.json"), len(waits)) == ([1], 3)


def test_a_checkpoint_that_cannot_be_deleted_does_not_end_a_run(data, tmp_path, monkeypatch, waits):
    train_until_stopped(data, tiny_settings(), tmp_path / "run", step=3)
    monkeypatch.setattr(shutil, "rmtree", refuse(99, shutil.rmtree))
    assert train(data, tiny_settings(), tmp_path / "run").metrics["steps"] == 10
