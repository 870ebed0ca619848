import json
import os
import subprocess
import sys

import pytest
from support import NBHELPERS, tiny_arguments

from nbhelpers.cli import main
from nbhelpers.corpus import load_corpus
from nbhelpers.qa.reader import Reader
from nbhelpers.system.hub import TRAINED_READER
from nbhelpers.system.lessons import lessons
from nbhelpers.system.model_files import model_folder


def test_train_writes_a_run_folder(tmp_path, capsys):
    assert main([*tiny_arguments("mlm", tmp_path / "run"), "--seed", "4", "--steps", "3"]) == 0
    metrics = json.loads((tmp_path / "run/metrics.json").read_bytes())
    assert (metrics["steps"], metrics["settings"]["seed"]) == (3, 4)
    assert "Validation loss" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--corpus", "missing.txt"], "matches no file"),
        (["--corpus", "short.txt"], "too short"),
        (["--minutes", "-1"], "minutes must be above 0"),
        (["--set", "objective", "clm"], "objective is given twice"),
        (["--corpus", "practice", "--set", "layers", "9000000"], "parameters needs over"),
        (["--corpus", "practice", "--set", "batch_size", "900000000"], "Raise accumulation"),
        (["--set", "layres", "2"], "Did you mean layers"),
        (["--corpus", "short.txt", "--encoding", "klingon"], "Unknown encoding"),
    ],
)
def test_bad_input_gets_one_line_and_no_folder(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "short.txt").write_text("\n".join(f"linio {n}" for n in range(30)), "utf-8")
    assert main(["train", "mlm", "--output", "run", *arguments]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "run").exists()


def test_lessons_are_copied_out_and_a_learners_changes_are_kept(tmp_path, capsys):
    folder = tmp_path / "mia kurso ŝ"
    assert main(["lessons", str(folder)]) == 0
    first, second, *_ = sorted(folder.iterdir())
    first.write_bytes(b"my notes")
    second.unlink()
    assert main(["lessons", str(folder)]) == 0
    assert first.read_bytes() == b"my notes"
    assert second.is_file()
    assert f": 1. Already there, and kept: {len(lessons()) - 1}." in capsys.readouterr().out
    assert main(["lessons", str(first)]) == 1


def test_corpus_shows_counts_and_no_control_codes(tmp_path, capsys):
    lines = [f"\x1b[31m linio {number}" for number in range(100)]
    (tmp_path / "a.txt").write_text("\n".join(lines), encoding="utf-8")
    assert main(["corpus", str(tmp_path / "a.txt")]) == 0
    said = capsys.readouterr().out
    assert "94 documents" in said
    assert "'linio 0'" in said
    assert "[31m" not in said


@pytest.mark.slow
def test_a_downloaded_folder_is_enough_offline(esperanto, hub, tmp_path, request, monkeypatch):
    hub(TRAINED_READER)
    assert main(["download", "--to", str(tmp_path / "handout")]) == 0
    request.getfixturevalue("offline")
    monkeypatch.setenv("NBHELPERS_DATA", str(tmp_path / "handout"))
    assert load_corpus("esperanto").fingerprint == esperanto.fingerprint
    assert model_folder(TRAINED_READER) == tmp_path / "handout/models" / TRAINED_READER
    assert (
        Reader.load(TRAINED_READER).answer("Who sat?", "A cat sat on the mat.").text.endswith("cat")
    )


def loaded_by(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_nothing_heavy_is_imported_early():
    assert not {"numpy", "transformers"} & loaded_by("import nbhelpers.cli")
    # Older releases of transformers load PyTorch with their tokenizers, if it is installed.
    theirs = loaded_by("from transformers import PreTrainedTokenizerFast")
    ours = loaded_by("import nbhelpers.training, nbhelpers.views.show, nbhelpers.views.plots")
    assert not {"torch", "keras"} & (ours - theirs)


def test_a_terminal_that_cannot_spell_the_text_gets_escapes():
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    said = subprocess.check_output([*NBHELPERS, "corpus", "practice"], env=environment)
    assert b"\\u01" in said
