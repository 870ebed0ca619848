from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import tiny_settings
from transformers import Trainer, TrainingArguments, XLNetConfig, XLNetLMHeadModel

from nbhelpers.batches import IGNORED, target_count
from nbhelpers.errors import NbhelpersError
from nbhelpers.infilling import fill_gap, fill_gap_at_once, log_probabilities
from nbhelpers.models import architecture_named, xlnet
from nbhelpers.objectives import masking, permutation, plm
from nbhelpers.padding import pad_rows
from nbhelpers.training.engines.torch_engine import SummedLoss
from nbhelpers.training.setting_up import validation_batch


@pytest.fixture(scope="module")
def data(packed):
    return packed("plm")


@pytest.fixture(scope="module")
def tokenizer(data):
    return data.tokenizer


@pytest.fixture(scope="module")
def model(data):
    return plm.build_model(data, tiny_settings("plm", layers=3, head_start=False)).double().eval()


@torch.no_grad()
def stock_logits(model, inputs, **changes):
    inputs = {k: v.double() if v.is_floating_point() else v for k, v in inputs.items()}
    with pytest.MonkeyPatch.context() as patch:  # it makes its waves in fp32 whatever its own type
        waves = model.transformer.relative_positional_encoding
        patch.setattr(
            model.transformer,
            "relative_positional_encoding",
            lambda *args, **options: waves(*args, **options).double(),
        )
        return model(**inputs | changes | {"labels": None}).logits


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("length", range(1, 66))
def test_a_target_sees_the_context_and_earlier_targets_and_nothing_else(
    model, tokenizer, monkeypatch, length, side
):
    monkeypatch.setattr(tokenizer, "padding_side", side)
    rng = np.random.default_rng(length)
    rows = [{"input_ids": rng.integers(10, 200, n)} for n in (length, length + 3)]
    batch = plm.PermutationCollator(tokenizer, rate=0.4, seed=length)(rows)
    width = batch["input_ids"].shape[1]
    # One copy of the shorter row for each position, with the token there changed.
    copies = {name: x[:1].repeat_interleave(width, 0) for name, x in batch.items()}
    changed = copies["input_ids"] + torch.eye(width, dtype=torch.long)
    moved = (stock_logits(model, copies, input_ids=changed) != stock_logits(model, copies)).any(-1)

    slots = (batch["labels"][0] != IGNORED).nonzero()[:, 0].tolist()
    places = batch["target_mapping"][0].argmax(-1)
    context = set(batch["attention_mask"][0].nonzero()[:, 0].tolist()) - set(places[slots].tolist())
    assert slots
    for slot in sorted(slots, key=lambda slot: int(moved[:, slot].sum())):
        assert set(moved[:, slot].nonzero()[:, 0].tolist()) == context
        assert batch["labels"][0, slot] == batch["input_ids"][0, places[slot]]
        context.add(int(places[slot]))


@given(st.integers(2, 65), st.floats(0.01, 1), st.integers(0, 999))
def test_an_order_ranks_each_target_once_and_keeps_inputs_and_context(tokenizer, size, rate, seed):
    rng = np.random.default_rng(seed)
    ids = rng.integers(0, 40, (4, size))
    batch = permutation.permute_tokens(ids.copy(), tokenizer, rate, rng)
    assert np.array_equal(batch["input_ids"], ids)
    is_target = masking.labels_in_place(batch) != IGNORED
    assert not np.isin(ids[is_target], tokenizer.all_special_ids).any()
    for ranks, targets in zip(batch["ranks"], is_target, strict=True):
        assert len(set(ranks[targets])) == targets.sum()
        assert (ranks[targets] > 0).all()
        assert (ranks == 0).any()


def test_targets_come_in_spans_and_in_either_order(tokenizer):
    ranks = permutation.permute_tokens(
        np.full((200, 64), 20), tokenizer, 0.2, np.random.default_rng(0)
    )["ranks"]
    left, right = ranks[:, :-1], ranks[:, 1:]
    assert (right[left > 0] > 0).mean() > 0.5
    assert (left < right)[(left > 0) & (right > 0)].mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("order", [[1, 3], [3, 1], [0, 1]])
def test_all_joint_fillings_of_two_targets_add_up_to_one(order):
    torch.manual_seed(0)
    config = XLNetConfig(
        vocab_size=5,
        d_model=16,
        n_layer=3,
        n_head=2,
        d_inner=16,
        initializer_range=0.7,
        pad_token_id=None,
    )
    rows = np.full((25, 5), 2)
    rows[:, order] = list(product(range(5), repeat=2))
    scores = log_probabilities(XLNetLMHeadModel(config), rows, order)
    joint = scores.gather(2, torch.tensor(rows[:, order, None])).sum((1, 2)).exp()
    assert joint.sum().item() == pytest.approx(1, abs=1e-5)
    assert torch.linalg.matrix_rank(joint.view(5, 5), atol=1e-6) > 1  # they are not independent


@pytest.mark.parametrize("clamp", [-1, 4])
@pytest.mark.parametrize("side", ["left", "right"])
def test_the_lean_pass_has_the_stock_loss_and_gradients(data, tokenizer, side, clamp):
    model = plm.build_model(data, tiny_settings("plm", layers=3))
    model.transformer.clamp_len = clamp
    ids = pad_rows([range(20, 20 + n) for n in (21, 8, 2)], tokenizer, side=side)["input_ids"]
    batch = permutation.permute_tokens(ids, tokenizer, 0.4, np.random.default_rng(0))
    stock = model(**plm.stock_tensors(batch)).loss
    tensors = {name: torch.tensor(array) for name, array in batch.items()}
    lean = SummedLoss(model, architecture_named("plm", "xlnet").target_logits)(
        tensors
    ) / target_count(batch)
    torch.testing.assert_close(lean, stock)
    weights = list(model.parameters())
    gradients = (torch.autograd.grad(x, weights, materialize_grads=True) for x in (lean, stock))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_scoring_asks_masked_lms_questions_and_hides_every_target(data, model):
    batch = validation_batch(data, tiny_settings("plm", validation_tokens=200))
    masked = masking.with_targets_shown_as(batch, data.tokenizer.mask_token_id)
    with_answers, without = (stock_logits(model, plm.stock_tensors(b)) for b in (batch, masked))
    is_target = batch["targets"] != IGNORED
    assert torch.equal(with_answers[is_target], without[is_target])


def test_each_head_starts_by_looking_at_its_neighbour(data):
    model = plm.build_model(data, tiny_settings("plm", width=192, heads=4)).eval()
    outputs = model(torch.arange(20, 52)[None], output_attentions=True)
    assert outputs.mems is None
    for number, head in enumerate(outputs.attentions[0][0]):
        assert head[8:24].argmax(-1).tolist() == [
            n + xlnet.NEXT_DOOR.offset(number) for n in range(8, 24)
        ]


def test_ids_come_from_the_tokenizer_and_its_segments_change_nothing(data, tokenizer):
    model = plm.build_model(data, tiny_settings("plm")).eval()
    assert model.config.pad_token_id == tokenizer.pad_token_id
    pair = tokenizer("la", "hundo", return_tensors="pt")
    assert pair["token_type_ids"].tolist()[0][-2:] == [1, 2]
    assert pair["input_ids"].tolist()[0][-2:] == [tokenizer.sep_token_id, tokenizer.cls_token_id]
    torch.testing.assert_close(model(**pair).logits, model(pair["input_ids"]).logits)


def test_the_collator_is_seeded_and_trains_with_trainer(data, tokenizer, tmp_path):
    rows = [{"input_ids": list(range(20, 20 + n))} for n in (1, 7, 8)]
    torch.testing.assert_close(*(plm.PermutationCollator(tokenizer, seed=1)(rows) for _ in "ab"))
    arguments = TrainingArguments(tmp_path, max_steps=3, save_strategy="no", use_cpu=True)
    model, collator = (
        plm.build_model(data, tiny_settings("plm")),
        plm.PermutationCollator(tokenizer),
    )
    assert 0 < Trainer(model, arguments, collator, rows).train().training_loss < 20
    with pytest.raises(NbhelpersError, match="only special tokens"):
        collator([tokenizer("")])


def test_a_gap_is_filled_with_the_likeliest_whole_phrase(data, tokenizer):
    model = plm.build_model(data, tiny_settings("plm"))
    ids, size = tokenizer("la <mask><mask> dormas")["input_ids"], len(tokenizer)
    gap = [place for place, token in enumerate(ids) if token == tokenizer.mask_token_id]
    rows = np.tile(ids, (size, 1))
    rows[:, gap[0]] = range(size)
    scores = log_probabilities(model, rows, gap)
    joint = scores[0, 0, :, None] + scores[:, 1]
    joint[tokenizer.all_special_ids] = joint[:, tokenizer.all_special_ids] = -np.inf
    text, probability = fill_gap(model, tokenizer, "la <mask><mask> dormas")[0]
    assert text == tokenizer.decode(list(divmod(int(joint.argmax()), size)))
    assert probability == pytest.approx(joint.max().exp().item(), rel=1e-4)
    with pytest.raises(NbhelpersError, match="needs a <mask>"):
        fill_gap_at_once(model, tokenizer, "la hundo")
