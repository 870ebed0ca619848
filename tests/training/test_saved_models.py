"""Model folders as people use them: through the card, and in plain transformers."""

import copy
import functools
import random

import numpy as np
import pytest
import torch
from support import card_example, tiny_settings
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer, pipeline

from nbhelpers.corpus import load_corpus
from nbhelpers.corpus.questions import common_phrase
from nbhelpers.infilling import fill_gap, fill_gap_at_once
from nbhelpers.objectives import objective_named
from nbhelpers.objectives.masking import mask_tokens
from nbhelpers.probing import pair_accuracy, sentence_score
from nbhelpers.settings.presets import PRESETS
from nbhelpers.training import prepare, train
from nbhelpers.training.runs.report import diagnosis
from nbhelpers.views import show

WORDS = {
    "Russian": ("кот пёс дом сад лес видит любит знает", " "),
    "Japanese": ("猫が 犬を 家で 庭に 森の 見る 好き 知る", ""),
}
every_objective = pytest.mark.parametrize("objective", PRESETS)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A run on lines that cycle through a few words, each line from another start."""

    @functools.cache
    def on(language, objective):
        folder, rng = tmp_path_factory.mktemp("run"), random.Random(0)
        words, glue = WORDS[language][0].split(), WORDS[language][1]
        starts = ((rng.randrange(8), rng.randrange(10**6)) for _ in range(1500))
        lines = (f"{glue.join((words * 2)[n : n + 6])} {number}" for n, number in starts)
        (folder / "text.txt").write_text("\n".join(lines), "utf-8")
        settings = tiny_settings(objective, steps=150, vocab_size=320)
        data, _ = prepare(load_corpus(folder / "text.txt"), settings)
        return train(data, settings, folder / "run"), data

    return on


@every_objective
@pytest.mark.parametrize("language", WORDS)
def test_the_cards_example_runs_in_the_corpus_own_language(trained, language, objective):
    (run, data), (words, glue) = trained(language, objective), WORDS[language]
    phrase, printed = common_phrase(data.corpus), card_example(run)
    assert set(phrase) <= set(words)
    assert "AutoTokenizer" in (run.model_folder / "README.md").read_text("utf-8")
    if objective == "plm":
        assert printed.startswith("torch.Size([1, ")
    elif objective == "clm":
        assert printed.startswith(phrase + glue)
    else:
        assert printed.startswith(phrase[0])


@pytest.mark.tensorflow
def test_the_pipelines_defaults_stay_within_the_context(trained):
    run, _ = trained("Russian", "clm")
    write = pipeline("text-generation", model=str(run.model_folder))
    for prompt in ("кот", "кот пёс дом сад " * 6):
        assert write(prompt, eos_token_id=None)[0]["generated_text"].startswith(prompt)


@every_objective
def test_any_objective_prefers_the_order_that_it_was_taught(trained, objective):
    run, data = trained("Russian", objective)
    model = run.model
    words = WORDS["Russian"][0].split()
    pairs = [(" ".join(words[n : n + 4]), " ".join(words[n : n + 4][::-1])) for n in range(5)]
    probes = {"taught": pairs, "reversed": [pair[::-1] for pair in pairs]}
    assert pair_accuracy(model, data.tokenizer, probes) == {"taught": 1, "reversed": 0}


@pytest.mark.tensorflow
@torch.no_grad()
def test_a_causal_score_is_the_stock_models_likelihood(trained):
    folder = trained("Russian", "clm")[0].model_folder
    model, tokenizer = (k.from_pretrained(folder) for k in (AutoModelForCausalLM, AutoTokenizer))
    ids = torch.tensor([[tokenizer.eos_token_id, *tokenizer("дом сад лес")["input_ids"]]])
    wanted = -model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
    assert sentence_score(model, tokenizer, "дом сад лес") == pytest.approx(wanted, rel=1e-4)


def test_guesses_hold_no_broken_characters(data, packed):
    """These tokenizers have never seen Japanese, so all their pieces of it are single bytes."""
    tokenizer, lead = packed("plm").tokenizer, "æ"  # the token of the byte 0xe6
    model = objective_named("plm").build_model(packed("plm"), tiny_settings("plm"))
    model.lm_loss.bias.data[tokenizer.convert_tokens_to_ids(lead)] = 99
    fillings = [text for text, _ in fill_gap(model, tokenizer, "本<mask><mask>")]
    fillings.append(fill_gap_at_once(model, tokenizer, "本<mask><mask>"))
    assert "\ufffd" not in "".join(fillings)
    folder = train(data, tiny_settings()).model_folder
    masked = AutoModelForMaskedLM.from_pretrained(folder)
    masked.lm_head.bias.data[data.tokenizer.convert_tokens_to_ids(lead)] = 99
    guess = pipeline("fill-mask", model=masked, tokenizer=data.tokenizer)
    assert guess("本<mask>")[0]["token_str"] == "\ufffd"
    assert "\ufffd" not in show.fillings(guess, ["本<mask>"]).text


@pytest.mark.tensorflow
def test_samples_hold_no_broken_characters(packed):
    from nbhelpers.gpt2 import generate

    data = packed("clm")
    model = objective_named("clm").build_model(data, tiny_settings("clm", head_start=False))
    samples = [generate(model, data.tokenizer, "本", max_new_tokens=25, seed=n) for n in range(4)]
    assert "\ufffd" not in "".join(samples)


def test_a_special_token_that_was_added_is_never_a_target_or_a_swap(tokenizer):
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.add_tokens(["<user>"], special_tokens=True)
    added = tokenizer.convert_tokens_to_ids("<user>")
    ids = np.tile([added, 300], (2000, 8))
    batch = mask_tokens(ids, tokenizer, 1.0, np.random.default_rng(0))
    assert added not in batch["targets"]
    assert np.array_equal(batch["input_ids"] == added, ids == added)


@pytest.mark.parametrize(("last", "overfitted"), [(3.97, False), (4.3, True)])
def test_a_verdict_needs_more_than_noise(last, overfitted):
    losses = {0: 6.0, 50: 3.95, 100: last}
    history = [{"step": step, "validation_loss": loss} for step, loss in losses.items()]
    metrics = {"history": history, "steps": 100, "kept_step": 50, "scored_tokens": 5000}
    assert ("overfitted" in diagnosis(metrics)) is overfitted
