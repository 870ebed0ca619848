import json
import os
import random
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from filelock import FileLock
from support import (
    NBHELPERS,
    at_step,
    largest_difference,
    snapshot,
    tiny_arguments,
    tiny_settings,
    train_until_stopped,
)

from nbhelpers import colab
from nbhelpers.blocks import pack_corpus
from nbhelpers.corpus import load_corpus
from nbhelpers.errors import NbhelpersError
from nbhelpers.settings import choose_settings
from nbhelpers.settings.presets import PRESETS
from nbhelpers.tokenizer import train_tokenizer
from nbhelpers.training import loop, train
from nbhelpers.training.engines.torch_engine import TorchEngine
from nbhelpers.training.setting_up import starting_model


@pytest.fixture(scope="module", params=list(PRESETS))
def objective(request):
    return request.param


@pytest.fixture(scope="module")
def styled_data(objective, packed):
    return packed(objective)


def test_a_run_learns_and_records_what_it_did(styled_data, objective, runs):
    run = train(styled_data, tiny_settings(objective, steps=150, width=64, heads=4, batch_size=16))
    metrics = json.loads((run.folder / "metrics.json").read_bytes())
    assert metrics == run.metrics
    assert metrics["validation_loss"] < 0.8 * metrics["unigram_loss"]
    assert (metrics["steps"], metrics["tokens"]) == (150, 150 * 16 * 32)
    assert metrics["corpus"] == "practice (synthetic)"
    assert "transformers" in metrics["versions"]
    assert "beats the frequency baseline" in str(run)
    assert run.folder.parent.parent == runs
    assert len(list((run.folder / "checkpoints").iterdir())) == 1


def test_five_steps_are_called_no_better_than_frequencies(data):
    run = train(data, tiny_settings(steps=5))
    assert not run.beats_baseline
    assert "no better than token frequencies" in str(run)
    assert "no better than token frequencies" in (run.model_folder / "README.md").read_text("utf-8")


@pytest.mark.parametrize("dropout", [0.0, 0.1])
def test_the_stop_button_resumes_exactly(styled_data, objective, tmp_path, capsys, dropout):
    settings = tiny_settings(objective, dropout=dropout)
    train(styled_data, settings, tmp_path / "unbroken")
    train_until_stopped(styled_data, settings, tmp_path / "stopped", step=5)
    assert not (tmp_path / "stopped/model").exists()
    train(styled_data, settings, tmp_path / "stopped")
    assert "Resuming from step 5 " in capsys.readouterr().out
    assert largest_difference(tmp_path / "unbroken", tmp_path / "stopped") == 0


def test_a_timed_run_keeps_its_clock_across_a_stop(data, tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(loop, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    parts = TorchEngine.parts

    def two_second_step(self, batch, step):
        now[0] += 5000 if step == 20 else 2  # and once, the laptop sleeps
        return parts(self, batch, step)

    monkeypatch.setattr(TorchEngine, "parts", two_second_step)
    settings = tiny_settings(steps=None, minutes=1)
    train_until_stopped(data, settings, tmp_path / "run", step=10)
    now[0] += 1000
    run = train(data, settings, tmp_path / "run")
    assert (run.metrics["steps"], run.metrics["train_seconds"]) == (29, 58)
    assert "--steps 29" in str(run)


def test_a_fast_machine_stops_at_the_cap_on_passes(data):
    run = train(data, tiny_settings(steps=None, minutes=60, passes=0.01))
    assert run.metrics["passes"] == pytest.approx(0.01, abs=0.002)


def test_repeating_reloads_and_changing_starts_anew(data, capsys):
    first = train(data, tiny_settings())
    before = snapshot(first.folder)
    assert train(data, tiny_settings()) == first
    assert "already finished" in capsys.readouterr().out
    assert train(data, tiny_settings(seed=1)).folder != first.folder
    assert snapshot(first.folder) == before


def test_an_explicit_folder_refuses_another_run_and_names_the_change(data, tmp_path):
    settings = tiny_settings()
    folder = train(data, settings, tmp_path / "run").folder
    before = snapshot(folder)
    (tmp_path / "b.txt").write_text("\n".join(data.corpus.train[:500]["text"]), encoding="utf-8")
    other_corpus = pack_corpus(load_corpus(tmp_path / "b.txt"), data.tokenizer, 32)
    smaller = train_tokenizer(data.corpus.train, tiny_settings(vocab_size=300))
    for other_data, other_settings, message in [
        (data, replace(settings, seed=5), "seed was 0, now 5"),
        (other_corpus, settings, "holds a run on other text.*--from"),
        (pack_corpus(data.corpus, smaller, 32), settings, r"\(tokenizer was"),
    ]:
        with pytest.raises(NbhelpersError, match=message):
            train(other_data, other_settings, folder)
    assert snapshot(folder) == before


def test_someone_elses_files_are_left_alone(data, tmp_path):
    thesis = tmp_path / "documents/thesis.txt"
    thesis.parent.mkdir()
    thesis.write_bytes(b"precious")
    for output in (thesis, thesis.parent):
        with pytest.raises(NbhelpersError, match="not a run"):
            train(data, tiny_settings(), output)
    assert snapshot(thesis.parent) == {thesis: b"precious"}


@pytest.mark.parametrize(("disk", "binned"), [("drive", b""), ("laptop", b"weights")])
def test_an_old_checkpoint_is_emptied_only_for_drives_bin(
    data, tmp_path, monkeypatch, disk, binned
):
    monkeypatch.setattr(colab, "MOUNT", tmp_path.resolve() / "drive")
    for step in (1, 2):
        train_until_stopped(data, tiny_settings(), tmp_path / disk, step)
    (tmp_path / "elsewhere").write_bytes(b"weights")
    oldest = tmp_path / disk / "checkpoints/step-000000001"
    (oldest / "link").symlink_to(tmp_path / "elsewhere")
    monkeypatch.setattr(shutil, "rmtree", lambda path: path.rename(tmp_path / "bin"))
    train_until_stopped(data, tiny_settings(), tmp_path / disk, 3)
    assert bool((tmp_path / "bin/engine.pt").read_bytes()) is bool(binned)
    assert (tmp_path / "elsewhere").read_bytes() == b"weights"
    assert all(file.stat().st_size for file in (tmp_path / disk).glob("checkpoints/*/*"))


def test_two_runs_cannot_share_a_folder(data, tmp_path):
    with FileLock(tmp_path / "run/.lock"), pytest.raises(NbhelpersError, match="Another process"):
        train(data, tiny_settings(), tmp_path / "run")


@pytest.mark.parametrize(
    ("changes", "message"), [({"block_size": 16}, "Pack it again"), ({"vocab_size": 300}, "Train")]
)
def test_a_setting_changed_without_its_cell_is_caught(data, runs, changes, message):
    with pytest.raises(NbhelpersError, match=message):
        train(data, tiny_settings(**changes))
    assert not runs.exists()


def fill_the_disk(scores):
    def save_state(folder):
        (folder / "half").write_bytes(b"...")
        raise OSError("No space left on device")

    scores.engine.save_state = save_state


def ruin_the_weights(scores):
    next(scores.engine.model.parameters()).data.fill_(float("nan"))


@pytest.mark.parametrize(
    ("accident", "message"), [(fill_the_disk, "No space left"), (ruin_the_weights, "diverged")]
)
def test_an_accident_keeps_the_last_good_checkpoint(data, tmp_path, accident, message):
    train_until_stopped(data, tiny_settings(), tmp_path / "run", step=3)
    before = snapshot(tmp_path / "run")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(NbhelpersError, match=message):
        at_step(patch, 6, accident)
        train(data, tiny_settings(), tmp_path / "run")
    assert snapshot(tmp_path / "run").items() >= before.items()
    if message == "diverged":
        rescued = choose_settings("mlm", start_from=tmp_path / "run/last-good-step-000000003")
        assert all(weight.isfinite().all() for weight in starting_model(data, rescued).parameters())
    assert train(data, tiny_settings(), tmp_path / "run").metrics["steps"] == 10


def test_the_card_shows_a_strange_name_as_text_and_no_path(data, tmp_path):
    corpus = replace(data.corpus, name="<img src=x> [a](b) *c*.txt", notice="No connection.")
    run = train(replace(data, corpus=corpus), tiny_settings())
    card = (run.model_folder / "README.md").read_text("utf-8")
    assert r"\<img src=x\> \[a\](b) \*c\*.txt" in card
    assert "No connection." in card
    assert run.metrics["corpus_notice"] == "No connection."
    assert not any(os.fsencode(tmp_path) in content for content in snapshot(run.folder).values())


LOAD_ELSEWHERE = """
import json, sys
sys.modules["nbhelpers"] = None  # importing it now fails
import transformers
folder, loader, task, prompt, text = json.loads(sys.argv[1])
tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
_, info = getattr(transformers, loader).from_pretrained(folder, output_loading_info=True)
ids = tokenizer(text)["input_ids"]
options = {"max_new_tokens": 5} if task == "text-generation" else {}
answers = transformers.pipeline(task, model=folder)(prompt, **options) if task else [None]
faults = [name for names in info.values() for name in names]
print(json.dumps([ids, tokenizer.decode(ids, skip_special_tokens=True), faults, len(answers) > 0]))
"""
LOADERS = {
    "mlm": ["AutoModelForMaskedLM", "fill-mask", "La suno <mask>."],
    "clm": ["AutoModelForCausalLM", "text-generation", "La suno"],
    "plm": ["XLNetLMHeadModel", None, None],
}


def test_the_model_folder_loads_without_nbhelpers(styled_data, objective, tmp_path):
    run, text = train(styled_data, tiny_settings(objective)), "Ŝi legas en la ĝardeno"
    job = json.dumps([str(run.model_folder), *LOADERS[objective], text])
    said = subprocess.check_output([sys.executable, "-c", LOAD_ELSEWHERE, job], cwd=tmp_path)
    assert json.loads(said) == [styled_data.tokenizer(text)["input_ids"], text, [], True]


ALWAYS_CHECKPOINTING = """
import sys
from nbhelpers.cli import main
from nbhelpers.training.runs import checkpoints
checkpoints.SECONDS_APART = 0
main(sys.argv[1:])
"""


@pytest.mark.slow
def test_a_run_killed_at_random_moments_ends_with_the_same_weights(objective, tmp_path):
    """With a checkpoint after every step, most kills land in the middle of writing one."""
    options = {"steps": 150, "dropout": 0.1}
    subprocess.check_call([*NBHELPERS, *tiny_arguments(objective, tmp_path / "whole", **options)])
    arguments, rng = tiny_arguments(objective, tmp_path / "killed", **options), random.Random(0)
    checkpoints = tmp_path / "killed/checkpoints"
    for _ in range(3):
        seen = set(checkpoints.glob("step-*"))
        with subprocess.Popen([sys.executable, "-c", ALWAYS_CHECKPOINTING, *arguments]) as process:
            while not set(checkpoints.glob("step-*")) - seen:
                assert process.poll() is None
                time.sleep(0.01)
            time.sleep(rng.uniform(0, 0.2))
            process.kill()
    assert "Resuming from step" in subprocess.check_output([*NBHELPERS, *arguments], text=True)
    assert largest_difference(tmp_path / "whole", tmp_path / "killed") == 0
    assert len(list(checkpoints.iterdir())) == 2
