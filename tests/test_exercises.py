import pytest
import torch
import torch.nn.functional as F

from nbhelpers.exercises import batches, esperberto, transformer


@pytest.mark.parametrize(
    ("answer", "remark"),
    [
        (..., "Not attempted"),
        (2.996, "Correct"),
        (-2.996, "positive"),
        (8.987, "the sum"),
        (4.322, "bits"),
        (1.0, "too low"),
        (2.9, "three digits"),
        ([2.996], "one number"),
    ],
)
def test_a_check_recognises_common_slips(capsys, answer, remark):
    esperberto.loss_of_three(answer)
    assert remark in capsys.readouterr().out


def attending(scale=8**0.5, axis=-1, hidden=-torch.inf):
    return lambda q, k, v, seen: (q @ k.mT / scale).masked_fill(~seen, hidden).softmax(axis) @ v


def uncleared(model, optimizer, ids):
    loss = F.cross_entropy(model(ids[:, :-1]).mT, ids[:, 1:])
    loss.backward()
    optimizer.step()
    return loss.item()


@pytest.mark.parametrize(
    ("check", "answer", "remark"),
    [
        (transformer.attention, F.scaled_dot_product_attention, "Correct"),
        (transformer.attention, attending(scale=1), "not scaled"),
        (transformer.attention, attending(axis=-2), "wrong axis"),
        (transformer.attention, attending(hidden=0), "leaks"),
        (transformer.attention, lambda *given: ..., "Not attempted"),
        (transformer.attention, lambda q, k, v, seen: q @ k, "raised RuntimeError"),
        (transformer.causal_mask, lambda n: torch.ones(n, n).tril(1).bool(), "leaks"),
        (transformer.causal_mask, lambda n: torch.ones(n, n).tril(), "True and False"),
        (transformer.block, lambda x, layer: None, "needs a return"),
        (
            transformer.next_token_loss,
            lambda model, ids: F.cross_entropy(model(ids[:, :-1])[:, :-1].mT, ids[:, 2:]),
            "shifted twice",
        ),
        (transformer.training_step, uncleared, "zero_grad"),
    ],
)
def test_a_function_is_judged_and_only_a_right_one_is_gone_on_with(capsys, check, answer, remark):
    assert (check(answer) is answer) is (remark == "Correct")
    assert remark in capsys.readouterr().out
    if remark != "Correct":
        with pytest.raises(AssertionError, match=remark):
            check(answer, graded=True)


def test_an_unknown_slip_gets_an_example(capsys):
    batches.pad_right(lambda rows, pad_id: (rows, rows))
    assert (
        "for [[5, 6, 7], [8]], 0 it should give [[[5, 6, 7], [8, 0, 0]]" in capsys.readouterr().out
    )
