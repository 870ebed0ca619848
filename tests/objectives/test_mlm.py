import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import tiny_settings
from transformers import RobertaForMaskedLM

from nbhelpers.batches import IGNORED
from nbhelpers.evaluation import mean_loss, unigram_loss
from nbhelpers.models import architecture_named, architecture_of, roberta
from nbhelpers.objectives import masking, mlm
from nbhelpers.probing import attention_weights, pair_accuracy, sentence_score
from nbhelpers.tokenizer import train_tokenizer
from nbhelpers.tokenizer.styles import STYLES
from nbhelpers.training.engines.torch_engine import SummedLoss
from nbhelpers.training.setting_up import set_up, validation_batch


@pytest.fixture
def model(data):
    return mlm.build_model(data, tiny_settings()).eval()


def tensors(batch):
    return {name: torch.tensor(array) for name, array in batch.items()}


def ragged(tokenizer):
    padded = tokenizer(["la hundo", "la hundo dormas . " * 5], padding=True, return_tensors="np")
    batch = masking.mask_tokens(padded["input_ids"], tokenizer, 0.3, np.random.default_rng(0))
    return batch | {"attention_mask": padded["attention_mask"]}


def stock_loss(model, batch):
    inputs = tensors({name: batch[name] for name in ("input_ids", "attention_mask")})
    return model(**inputs, labels=torch.tensor(masking.labels_in_place(batch))).loss


def test_the_lean_pass_has_the_stock_loss_and_gradients(model, tokenizer):
    batch = ragged(tokenizer)
    stock = stock_loss(model, batch)
    lean = (
        SummedLoss(model, architecture_named("mlm", "roberta").target_logits)(tensors(batch))
        / (batch["targets"] >= 0).sum()
    )
    torch.testing.assert_close(lean, stock)
    parameters = list(model.parameters())
    torch.testing.assert_close(*(torch.autograd.grad(x, parameters) for x in (lean, stock)))


@torch.no_grad()
def test_the_score_does_not_depend_on_the_batch_size(model, tokenizer):
    batch, summed = (
        ragged(tokenizer),
        SummedLoss(model, architecture_named("mlm", "roberta").target_logits),
    )
    for rows in (1, 2):
        score = mean_loss(lambda part: summed(tensors(part)).item(), batch, rows)
        assert score == pytest.approx(stock_loss(model, batch).item(), rel=1e-5)


def test_an_untrained_model_scores_ln_vocabulary_every_time(data):
    settings = tiny_settings(head_start=False, dropout=0.2)
    engine = set_up(data, settings).engine
    first, second = (engine.loss(validation_batch(data, replace(settings, seed=s))) for s in (0, 1))
    assert first == second == pytest.approx(math.log(len(data.tokenizer)), abs=0.1)


def test_scoring_hides_every_target(data):
    batch = validation_batch(data, tiny_settings())
    is_target = masking.labels_in_place(batch) != IGNORED
    assert ((batch["input_ids"] == data.tokenizer.mask_token_id) == is_target).all()
    others = ~np.isin(batch["input_ids"], data.tokenizer.all_special_ids)
    assert is_target.sum() / (is_target | others).sum() == pytest.approx(0.15, abs=0.015)


def test_the_baseline_uses_training_frequencies_on_the_targets_alone():
    batch = {"targets": np.array([[0, IGNORED, 2]])}
    expected = -(math.log(6 / 10) + math.log(1 / 10)) / 2
    assert unigram_loss(np.array([5, 2, 0]), batch) == pytest.approx(expected)


@torch.no_grad()
def test_a_two_word_text_always_has_a_finite_loss(model, tokenizer):
    collate = mlm.MaskingCollator(tokenizer)
    for seed in range(200):
        torch.manual_seed(seed)
        assert model(**collate([tokenizer("la hundo")])).loss.isfinite()


def test_the_collator_pads_ragged_rows(tokenizer):
    batch = mlm.MaskingCollator(tokenizer, 1.0)([{"input_ids": [9] * n} for n in (5, 4, 8)])
    assert batch["attention_mask"].sum(1).tolist() == [5, 4, 8]
    assert torch.equal(batch["labels"] != IGNORED, batch["attention_mask"].bool())


@pytest.mark.parametrize("pad_id", [0, 1, 3])
def test_a_full_length_input_runs_wherever_the_pad_token_is(practice, monkeypatch, pad_id):
    roles = [item for item in STYLES["mlm"].roles.items() if item[0] != "pad_token"]
    roles.insert(pad_id, ("pad_token", "<pad>"))
    monkeypatch.setitem(STYLES, "mlm", replace(STYLES["mlm"], roles=dict(roles)))
    settings = tiny_settings()
    tokenizer = train_tokenizer(practice.validation, settings)
    config = architecture_of(settings).config(tokenizer, settings)
    assert (config.pad_token_id, config.eos_token_id) == (pad_id, tokenizer.eos_token_id)
    logits = RobertaForMaskedLM(config)(torch.full((1, settings.block_size), 9)).logits
    assert logits.shape == (1, settings.block_size, len(tokenizer))


@pytest.mark.parametrize(("width", "heads"), [(96, 4), (192, 4), (768, 12)])
def test_each_head_starts_by_looking_at_its_neighbour(data, width, heads):
    model = mlm.build_model(data, tiny_settings(width=width, heads=heads, layers=1))
    weights = attention_weights(model, data.train[0]["input_ids"].tolist())
    for number, head in enumerate(weights):
        assert np.diagonal(head, roberta.NEXT_DOOR.offset(number)).mean() > 0.5


@torch.no_grad()
def test_a_sentence_score_adds_up_one_masked_guess_a_token(model, tokenizer):
    expected = 0
    for place, prompt in enumerate(["<mask> hundo", "la <mask>"], 1):
        logits = model(**tokenizer(prompt, return_tensors="pt")).logits[0, place]
        expected += logits.log_softmax(-1)[tokenizer("la hundo")["input_ids"][place]].item()
    assert sentence_score(model, tokenizer, "la hundo") == pytest.approx(expected, rel=1e-5)
    likely, unlikely = "la hundo", "xq zzq"
    probes = {"easy": [(likely, unlikely)], "mixed": [(likely, unlikely), (unlikely, likely)]}
    assert pair_accuracy(model, tokenizer, probes) == {"easy": 1.0, "mixed": 0.5}
