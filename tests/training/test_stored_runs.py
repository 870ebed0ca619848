"""Run folders as a released version left them, stopped at step 3. Never regenerate them."""

import json
import shutil
from pathlib import Path

import pytest
from support import prose, snapshot, tiny_settings

from nbhelpers.cli import main
from nbhelpers.corpus import load_corpus
from nbhelpers.corpus.sources import DEFAULT_CORPORA
from nbhelpers.errors import NbhelpersError
from nbhelpers.settings import choose_settings
from nbhelpers.settings.presets import PRESETS
from nbhelpers.tagging.reading import Sentence
from nbhelpers.tagging.tagger import Tagger, train_tagger
from nbhelpers.training import prepare, train

STORED = Path(__file__).with_name("stored")
SIZES = {"vocab_size": 280, "width": 16, "feed_forward": 16, "layers": 1, "steps": 6}


@pytest.mark.parametrize("stored", sorted(STORED.glob("format-1-?lm")), ids=lambda path: path.name)
def test_it_still_resumes(stored, practice, tmp_path, capsys):
    folder = shutil.copytree(stored, tmp_path / "run")
    settings = tiny_settings(stored.name.rpartition("-")[2], **SIZES)
    run = train(*prepare(practice, settings, folder), folder)
    assert "Resuming from step 3 " in capsys.readouterr().out
    assert run.metrics["steps"] == 6


@pytest.mark.parametrize("stored", sorted(STORED.glob("format-1-?lm")), ids=lambda path: path.name)
def test_on_other_text_it_says_so_and_can_be_gone_on_from(stored, practice, tmp_path):
    folder, objective = shutil.copytree(stored, tmp_path / "run"), stored.name[-3:]
    before = snapshot(folder)
    (tmp_path / "new.txt").write_text("\n".join(practice.train[:900]["text"]), "utf-8")
    corpus = load_corpus(tmp_path / "new.txt")
    with pytest.raises(NbhelpersError, match=r"reads it differently.*--from"):
        prepare(corpus, tiny_settings(objective, **SIZES), folder)
    same = {"steps": 1, "block_size": 32, "validation_tokens": 2000, "precision": "fp32"}
    settings = choose_settings(objective, "quick", start_from=folder, **same)
    run = train(*prepare(practice, settings))
    theirs = json.loads(next(folder.glob("checkpoints/*/state.json")).read_bytes())["history"][-1]
    ours = run.metrics["history"][0]
    assert ours["validation_loss"] == pytest.approx(theirs["validation_loss"], rel=1e-5)
    assert snapshot(folder) == before


@pytest.mark.parametrize("stored", sorted(STORED.glob("format-1-?lm")), ids=lambda path: path.name)
def test_it_supplies_its_settings_and_asks_for_its_corpus(stored, tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(DEFAULT_CORPORA, stored.name[-3:], (tmp_path / "other.txt", None))
    (tmp_path / "other.txt").write_text("\n".join(prose(500)), "utf-8")
    command = [
        "train",
        stored.name[-3:],
        "--output",
        str(shutil.copytree(stored, tmp_path / "run")),
    ]
    assert main(command) == 1
    assert "give --corpus" in capsys.readouterr().err
    assert main([*command, "--corpus", "practice"]) == 0
    assert "Resuming from step 3 " in capsys.readouterr().out


def test_it_keeps_its_settings_when_its_preset_has_changed(tmp_path, monkeypatch):
    for name, value in {"candidates": 100, "batch_size": 2, "learning_rate": 0.1}.items():
        monkeypatch.setitem(PRESETS["mlm"]["quick"], name, value)
    folder = shutil.copytree(STORED / "format-1-mlm", tmp_path / "run")
    asked = json.loads((folder / "run.json").read_bytes())["request"]
    assert main(["train", "mlm", "--output", str(folder), "--corpus", "practice"]) == 0
    used = json.loads((folder / "metrics.json").read_bytes())["settings"]
    assert (used["candidates"], used["learning_rate"]) == (0, asked["learning_rate"])


def test_it_is_found_among_the_default_folders(practice, runs):
    folder = shutil.copytree(STORED / "format-1-mlm", runs / "01_esperberto/0123456789")
    assert train(*prepare(practice, tiny_settings(**SIZES))).folder == folder


def test_a_tagger_still_resumes(tmp_path, capsys):
    folder = shutil.copytree(STORED / "format-1-tagger", tmp_path / "run")
    known, new = Sentence.of(["la", "hundo"], ["DET", "NOUN"]), Sentence.of(["kato"], ["NOUN"])
    train_tagger(STORED / "format-1-model", [known], [new], steps=6, output=folder)
    assert "Resuming from step 3 " in capsys.readouterr().out
    assert Tagger.load(folder)([known]) == [["DET", "NOUN"]]
