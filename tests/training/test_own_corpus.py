"""Small corpora, saved tokenizers, continued pretraining, advice and uploads."""

import copy
import json
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest
from huggingface_hub import HfApi
from support import TINY, largest_difference, snapshot, tiny_settings

from nbhelpers.batches import target_count
from nbhelpers.blocks import pack_corpus
from nbhelpers.cli import main
from nbhelpers.corpus import load_corpus, sources
from nbhelpers.corpus.downloads import fetch, pinned_files
from nbhelpers.errors import NbhelpersError
from nbhelpers.pretrained import auto_tokenizer
from nbhelpers.settings import choose_settings
from nbhelpers.settings.presets import PRESETS
from nbhelpers.training import prepare, preparing, train
from nbhelpers.training.advice import advise, suggest
from nbhelpers.training.setting_up import pretraining_task, set_up, validation_batch
from nbhelpers.uploading import upload

BRIEF = {"batch_size": 8, "validation_tokens": 2000, "precision": "fp32"}
every_objective = pytest.mark.parametrize("objective", PRESETS)


def text_file(folder, lines):
    (folder / "text.txt").write_text("\n".join(lines), encoding="utf-8")
    return folder / "text.txt"


def test_a_small_corpus_shrinks_the_model_and_says_how(practice, tmp_path, capsys):
    corpus = load_corpus(text_file(tmp_path, practice.train[:500]["text"]))
    data, fitted = prepare(corpus, choose_settings("mlm", "workshop"))
    assert (fitted.width, data.train.block_size) == (64, 64)
    assert len(data.tokenizer) <= 512
    said = capsys.readouterr().out
    assert all(change in said for change in ("width 64", "dropout 0.1", "passes 30,"))


@pytest.mark.parametrize("objective", ["mlm", "clm"])
def test_an_overfitted_run_says_so_and_saves_its_best_weights(objective, tmp_path):
    """The better it learns the alphabet forwards, the worse it does on the alphabet backwards."""
    (tmp_path / "backwards.txt").write_text("h g f e d c b a " * 200, "utf-8")
    forwards = text_file(tmp_path, ["a b c d e f g h " * 80])
    settings = tiny_settings(objective, steps=60)
    data, _ = prepare(load_corpus(forwards, tmp_path / "backwards.txt"), settings)
    run = train(data, settings)
    losses = [point["validation_loss"] for point in run.metrics["history"]]
    assert "It overfitted" in str(run)
    saved = set_up(data, replace(settings, start_from=str(run.model_folder))).engine
    monitor = pretraining_task(data, settings, validation_batch(data, settings)).monitor
    assert saved.loss(monitor) == pytest.approx(min(losses[1:]), rel=1e-5)
    assert run.metrics["validation_loss"] < losses[-1]


def test_a_short_run_is_called_undertrained(data):
    assert "undertrained" in str(train(data, tiny_settings()))


@pytest.mark.parametrize("explicit", [True, False])
def test_a_rerun_uses_the_saved_tokenizer(packed, practice, tmp_path, monkeypatch, explicit):
    settings, output = tiny_settings("plm"), tmp_path / "run" if explicit else None
    first = train(packed("plm"), settings, output)
    monkeypatch.delattr(preparing, "train_tokenizer")
    assert train(*prepare(practice, settings, output), output) == first


@every_objective
def test_continuing_starts_where_the_model_left_off(objective, packed, practice, tmp_path):
    first = train(packed(objective), tiny_settings(objective, steps=60), tmp_path / "my first")
    before = snapshot(first.folder)
    settings = choose_settings(
        objective, "quick", start_from=first.folder, steps=60, block_size=32, **BRIEF
    )
    assert settings.width == TINY["width"]
    assert settings.learning_rate == first.metrics["settings"]["learning_rate"]
    second = train(*prepare(practice, settings))
    assert second.metrics["loss_before"] == pytest.approx(
        first.metrics["validation_loss"], rel=1e-5
    )
    assert second.metrics["validation_loss"] < second.metrics["loss_before"]
    assert "Before this training the loss was" in str(second)
    assert largest_difference(first.folder, second.folder) > 0
    assert snapshot(first.folder) == before
    written = b"".join(snapshot(second.folder).values())
    assert b"Trained further from my first" in written
    assert str(tmp_path).encode() not in written


def test_a_model_that_cannot_be_continued_is_refused_before_any_work(data, packed, tmp_path):
    folder = train(data, tiny_settings()).model_folder
    for objective, changes, message in [
        ("clm", {}, "clm needs a causal model.*is a masked one: use mlm"),
        ("mlm", {"layers": 5}, "layers cannot be changed"),
        ("mlm", {"block_size": 33}, "at most 32"),
        ("mlm", {"start_from": tmp_path}, "no config.json"),
        ("mlm", {"start_from": "./no/such/folder"}, "no folder"),
    ]:
        with pytest.raises(NbhelpersError, match=message):
            choose_settings(objective, **{"start_from": folder} | changes)
    corpus = load_corpus(text_file(tmp_path, data.corpus.train[:300]["text"]))
    other, _ = prepare(corpus, tiny_settings(vocab_size=300))
    with pytest.raises(NbhelpersError, match="a tokenizer of its own"):
        train(other, choose_settings("mlm", start_from=folder))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("objective", "name"),
    [
        ("mlm", "FacebookAI/roberta-base"),
        ("mlm", "google-bert/bert-base-multilingual-cased"),
        ("clm", "openai-community/gpt2"),
        ("clm", "HuggingFaceTB/SmolLM2-135M-Instruct"),
    ],
)
def test_a_hub_checkpoint_improves_on_new_text(objective, name, hub, tmp_path, capsys):
    theirs = json.loads((hub(name) / "config.json").read_bytes())
    arguments = ["train", objective, "--from", name, "--corpus", "practice", "--steps", "2"]
    # On one core, Muon takes most of a minute at this width, so only one model gets it.
    brief = {
        "validation_tokens": 512,
        "block_size": 64,
        "batch_size": 4,
        "muon": "multilingual" in name,
    }
    small = [part for item in brief.items() for part in ("--set", *map(str, item))]
    assert main([*arguments, *small, "--output", str(tmp_path / "run")]) == 0
    metrics = json.loads((tmp_path / "run/metrics.json").read_bytes())
    assert metrics["validation_loss"] < metrics["loss_before"] < 7
    assert metrics["settings"]["start_from"] == name
    ours = json.loads((tmp_path / "run/model/config.json").read_bytes())
    assert {key for key in theirs if theirs[key] != ours.get(key)} <= {"torch_dtype", "dtype"}
    before, after = (auto_tokenizer(each)("Ŝi legas 12 日本.") for each in (name, tmp_path / "run"))
    assert before["input_ids"] == after["input_ids"]


@pytest.mark.slow
@pytest.mark.parametrize(("objective", "millions"), [("mlm", 84), ("clm", 124), ("plm", 117)])
def test_full_is_the_size_of_the_original_and_takes_a_step(objective, millions, packed):
    settings = choose_settings(objective, "full", batch_size=1, accumulation=1, validation_tokens=1)
    small = packed(objective)
    tokenizer = copy.deepcopy(small.tokenizer)
    tokenizer.add_tokens([f"§{n}" for n in range(settings.vocab_size - len(tokenizer))])
    data = pack_corpus(small.corpus, tokenizer, settings.block_size)
    setup = set_up(data, settings)
    engine, task = setup.engine, setup.task
    assert round(engine.parameter_count() / 1e6) == millions
    before = engine.loss(task.batch(0))
    for part in engine.parts(task.batch(0), 0):
        engine.backward(engine.forward(part, target_count(part)))
    engine.step(0.01)
    assert engine.loss(task.batch(0)) < before


@pytest.mark.slow
@every_objective
def test_one_book_beats_the_baseline_in_half_a_minute(objective, esperanto, tmp_path):
    book = next(fetch(f) for f in pinned_files("esperanto") if "24501" in f.file)
    assert 190_000 < book.stat().st_size < 210_000
    run = train(*prepare(load_corpus(book), choose_settings(objective, "workshop", minutes=0.5)))
    assert run.beats_baseline, run


@pytest.mark.slow
def test_a_small_corpus_in_a_script_with_no_spaces_beats_the_baseline(esperanto, tmp_path):
    letters = {ord(c): 0x3042 + 2 * n for n, c in enumerate("abcĉdefgĝhĥijĵklmnoprsŝtuŭvz")}
    kana = [
        t.lower().replace(" ", "").translate(letters) for t in esperanto.validation[:200]["text"]
    ]
    settings = choose_settings("mlm", "workshop", passes=30)
    run = train(*prepare(load_corpus(text_file(tmp_path, kana)), settings))
    assert run.beats_baseline, run


def test_advice_grows_with_the_machine_and_stops_at_the_text(data, runs):
    settings = choose_settings("mlm", "workshop")

    def width(steps_per_pass, seconds):
        return suggest(settings, 4096, steps_per_pass, seconds).changes.get("width", 192)

    assert width(1e6, 1.0) < width(1e6, 0.05) == 192 < width(1e6, 0.001)
    assert width(10, 0.001) == 192
    assert suggest(settings, 4096, 1000, 0.1).passes_now == pytest.approx(2.1)
    choose_settings("mlm", "workshop", **suggest(settings, 4096, 1e6, 1e-5).changes)
    assert "passes over the text" in str(advise(data, tiny_settings()))
    assert not runs.exists()


def test_a_corpus_past_the_limit_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "LARGEST_CORPUS", 10)
    monkeypatch.delattr(sources, "file_digest")
    with pytest.raises(NbhelpersError, match="the limit is"):
        load_corpus(text_file(tmp_path, ["more than ten bytes"]))


@pytest.mark.parametrize(
    ("exists_in_public", "public"), [(False, False), (True, True), (True, False)]
)
def test_an_upload_is_private_unless_asked(data, monkeypatch, exists_in_public, public):
    run, api = train(data, tiny_settings()), mock.create_autospec(HfApi, instance=True)
    api.model_info.return_value.private = not exists_in_public
    monkeypatch.setattr("nbhelpers.uploading.HfApi", lambda: api)
    if exists_in_public and not public:
        with pytest.raises(NbhelpersError, match="is public"):
            upload(run.folder, "me/model")
        api.upload_folder.assert_not_called()
        return
    upload(run.folder, "me/model", public)
    assert api.create_repo.call_args.kwargs["private"] is not public
    sent = api.upload_folder.call_args.kwargs
    matched = {file for p in sent["allow_patterns"] for file in Path(sent["folder_path"]).glob(p)}
    assert matched == set(run.model_folder.iterdir())


def test_a_smaller_model_is_advised_only_where_it_buys_steps():
    by_steps, by_time = (
        choose_settings("mlm", "workshop", **x) for x in ({"steps": 50}, {"minutes": 0.2})
    )
    assert suggest(by_steps, 4096, 500, 0.3).changes == {}
    assert suggest(by_time, 4096, 500, 0.3).changes["width"] < by_time.width
