"""The checks that every architecture passes. One that is added to `TUNED` gets them for free."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from support import card_example, largest_difference, tiny_settings, train_until_stopped

from nbhelpers.errors import NbhelpersError
from nbhelpers.models import TUNED, architecture_of, build_model, is_tuned
from nbhelpers.models.calling import as_tensors, is_keras, numpy_logits
from nbhelpers.models.configs import model_classes
from nbhelpers.models.own import shaken
from nbhelpers.models.weights import weights_by_kind
from nbhelpers.objectives import objective_named
from nbhelpers.objectives.masking import put_at_targets
from nbhelpers.settings import choose_settings
from nbhelpers.training import prepare, train
from nbhelpers.training.setting_up import set_up, validation_batch

UNTUNED = [
    *(("mlm", name, "torch") for name in ("bert", "roformer", "distilbert")),
    *(("clm", name, "torch") for name in ("gpt_neox", "mistral", "opt")),
]
CPU = torch.device("cpu")


@pytest.fixture(scope="module", params=[*TUNED, *UNTUNED], ids="-".join)
def settings(request):
    objective, architecture, framework = request.param
    sizes = {"width": 64, "heads": 4, "batch_size": 16, "steps": 120}
    return tiny_settings(objective, architecture=architecture, framework=framework, **sizes)


@pytest.fixture(scope="module")
def styled(settings, packed):
    return packed(settings.objective)


@pytest.fixture(scope="module")
def run(styled, settings, tmp_path_factory):
    return train(styled, settings, tmp_path_factory.mktemp("run"))


def stock_model(run, settings):
    kind = getattr(transformers, model_classes(settings.objective)[settings.architecture])
    return kind.from_pretrained(run.model_folder)


@torch.no_grad()
def our_logits(run, settings, batch):
    if is_keras(run.model):
        return torch.tensor(numpy_logits(run.model, batch["input_ids"]))
    return architecture_of(settings).target_logits(run.model, as_tensors(batch, CPU))


def test_it_learns(run, settings):
    plateau = settings.objective == "mlm" and settings.architecture not in ("roberta", "modernbert")
    # With no head start, a masked model stays at token frequencies for longer than this.
    assert run.metrics["validation_loss"] < (1.01 if plateau else 0.9) * run.metrics["unigram_loss"]


def test_no_position_sees_its_target(run, styled, settings):
    objective, ids = objective_named(settings.objective), styled.validation.spread(64, 1)
    if settings.objective == "clm":
        other = np.where(np.arange(ids.shape[1]) == 9, ids + 1, ids)
        before, after = (
            our_logits(run, settings, objective.scoring_batch(x, None)) for x in (ids, other)
        )
        torch.testing.assert_close(before[:, :9], after[:, :9])
        assert not torch.allclose(before[:, 9], after[:, 9])
        return
    batch = objective.scoring_batch(ids[:, :-1], styled.tokenizer)
    other = objective.scoring_batch(put_at_targets(ids[:, :-1], batch, 300), styled.tokenizer)
    assert not np.array_equal(batch["targets"], other["targets"])
    scored = torch.tensor(batch["targets"] >= 0)
    torch.testing.assert_close(*(our_logits(run, settings, x)[scored] for x in (batch, other)))


@torch.no_grad()
def test_padding_is_invisible(run, styled, settings):
    model, ids = stock_model(run, settings), torch.tensor(styled.validation.spread(1))
    mask = (torch.arange(ids.shape[1]) < 20)[None].long()
    padded = model(
        torch.where(mask > 0, ids, styled.tokenizer.pad_token_id or 0), attention_mask=mask
    )
    torch.testing.assert_close(padded.logits[:, :20], model(ids[:, :20]).logits, atol=1e-4, rtol=0)


@torch.no_grad()
def test_plain_transformers_gives_the_same_ids_and_logits(run, styled, settings):
    text = "Ŝi  legas 2024 librojn.\nDon't!"
    reloaded = transformers.AutoTokenizer.from_pretrained(run.model_folder)
    assert reloaded(text)["input_ids"] == styled.tokenizer(text)["input_ids"]
    batch = validation_batch(styled, settings)
    plain = objective_named(settings.objective).plain_logits
    theirs, scored = (
        plain(stock_model(run, settings), as_tensors(batch, CPU)),
        batch["targets"] >= 0,
    )
    ours = our_logits(run, settings, batch)
    torch.testing.assert_close(ours[scored], theirs[scored], atol=1e-4, rtol=0)
    assert card_example(run).strip()


def test_it_resumes_exactly(styled, settings, tmp_path):
    chosen = {"architecture": settings.architecture, "framework": settings.framework}
    brief = tiny_settings(settings.objective, steps=4, dropout=0.1, candidates=100, **chosen)
    train(styled, brief, tmp_path / "unbroken")
    train_until_stopped(styled, brief, tmp_path / "stopped", step=2)
    train(styled, brief, tmp_path / "stopped")
    assert largest_difference(tmp_path / "unbroken", tmp_path / "stopped") == 0


def test_a_step_among_candidates_has_the_loss_that_the_whole_logits_give(run, styled, settings):
    further = {"start_from": str(run.model_folder), "precision": "fp32", "batch_size": 2}
    setup = set_up(styled, replace(settings, candidates=100, **further))
    engine, batch = setup.engine, setup.task.batch(0)
    if not is_tuned(settings):
        assert "candidates" not in batch
        return
    assert batch["candidates"].shape[1] < len(styled.tokenizer)
    logits = our_logits(run, settings, batch)[..., batch["candidates"][0]]
    logits -= torch.tensor(batch["log_chances"][0])
    targets = torch.tensor(batch["targets"])
    expected = torch.nn.functional.cross_entropy(logits.mT, targets, reduction="sum")
    loss = engine.backward(engine.forward(batch, 1))
    engine.step(0.0)
    assert float(loss) == pytest.approx(expected.item(), rel=1e-4)


def test_it_can_be_trained_further(run, practice, settings):
    again = choose_settings(
        settings.objective, start_from=run.folder, validation_tokens=2000, steps=1
    )
    setup = set_up(*prepare(practice, again))
    assert setup.engine.loss(setup.validation) == pytest.approx(run.metrics["validation_loss"])


@pytest.mark.parametrize(
    ("objective", "architecture", "message"),
    [
        ("mlm", "bart", "several networks"),
        ("clm", "qwen2", "AutoTokenizer always builds a Qwen2Tokenizer"),
    ],
)
def test_a_type_that_would_go_wrong_is_refused(packed, runs, objective, architecture, message):
    with pytest.raises(NbhelpersError, match=message):
        train(packed(objective), tiny_settings(objective, architecture=architecture))
    assert not runs.exists()


def test_weights_are_sorted_by_what_they_are_and_not_by_name():
    class Misleading(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.matrix = torch.nn.Embedding(50, 8)
            self.embedding_mixer = torch.nn.Linear(8, 50, bias=False)
            self.last = torch.nn.Linear(50, 50)

    model = Misleading()
    found = {kind: list(map(id, each)) for kind, each in weights_by_kind(model, 50).items()}
    assert found == {
        "matrices": [id(model.embedding_mixer.weight)],
        "embeddings": [id(model.matrix.weight), id(model.last.weight)],
        "vectors": [id(model.last.bias)],
    }


@torch.no_grad()
def test_rotary_heads_start_out_looking_next_door(data):
    settings = tiny_settings(architecture="modernbert", width=128, heads=4)
    model = shaken(build_model(data, settings))
    model.set_attn_implementation("eager")
    [weights] = model(torch.tensor(data.train.spread(1)), output_attentions=True).attentions[0]
    favourites = [max(range(-5, 6), key=lambda n: head.diagonal(n).mean()) for head in weights]
    assert favourites == [-1, 1, -2, 2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("objective", "architecture"),
    [("mlm", "roformer"), ("clm", "gpt_neox"), ("clm", "gemma")],
)
def test_an_untuned_type_beats_token_frequencies_at_quick(esperanto, objective, architecture):
    settings = choose_settings(objective, "quick", architecture=architecture)
    assert train(*prepare(esperanto, settings)).beats_baseline
