"""Checks for lesson 08. Each returns the function that the lesson goes on with."""

from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nbhelpers.exercises.feedback import CORRECT, check_or_replace
from nbhelpers.exercises.functions import judge_function


def _attention(query: Tensor, key: Tensor, value: Tensor, visible: Tensor) -> Tensor:
    scores = query @ key.mT / query.shape[-1] ** 0.5
    return scores.masked_fill(~visible, -torch.inf).softmax(dim=-1) @ value


@check_or_replace(_attention)
def attention(answer: Any) -> str:
    def slip(
        q: Tensor, k: Tensor, v: Tensor, visible: Tensor, power: float = 0.5, **how: Any
    ) -> Tensor:
        scores = (q @ k.mT / q.shape[-1] ** power).masked_fill(
            ~visible, how.get("fill", -torch.inf)
        )
        return scores.softmax(how.get("axis", -1)) @ v

    def masked_late(q: Tensor, k: Tensor, v: Tensor, visible: Tensor) -> Tensor:
        return (q @ k.mT / q.shape[-1] ** 0.5).softmax(-1) * visible @ v

    # With rows and heads, as in the model.
    query, key, value = torch.randn(3, 2, 3, 5, 8, generator=torch.Generator().manual_seed(0))
    wrong_axis = "the softmax runs along the wrong axis. A query's shares add up to 1 with dim=-1."
    return judge_function(
        answer,
        _attention,
        [(query, key, value, _causal_mask(5))],
        "That is all there is to attention.",
        {
            "the scores are not scaled. Divide them by the square root of the size.": partial(
                slip, power=0
            ),
            "divide by the square root of the size, and not by the size.": partial(slip, power=1),
            wrong_axis: partial(slip, axis=-2),
            f"{wrong_axis} Axis 1 is the heads.": partial(slip, axis=1),
            f"{wrong_axis} Axis 0 is the rows.": partial(slip, axis=0),
            "the mask leaks: a score of 0 still gets a share. Use minus infinity.": partial(
                slip, fill=0.0
            ),
            "the mask leaks: it must come before the softmax.": masked_late,
            "the mask leaks: `visible` is not used.": lambda q, k, v, m: slip(q, k, v, m | True),
            "that hides what is visible. Fill where ~visible.": lambda q, k, v, m: slip(
                q, k, v, ~m
            ),
            "query and key are swapped.": lambda q, k, v, m: slip(k, q, v, m),
        },
    )


def _causal_mask(tokens: int) -> Tensor:
    return torch.ones(tokens, tokens, dtype=torch.bool).tril()


@check_or_replace(_causal_mask)
def causal_mask(answer: Any) -> str:
    remark = judge_function(
        answer,
        _causal_mask,
        [(4,), (1,), (7,)],
        "Each token sees itself and all before it.",
        {
            "the mask leaks: each token sees the next one, which is its answer.": lambda n: (
                torch.ones(n, n).tril(1)
            ),
            "the mask leaks: every token sees every other.": lambda n: torch.ones(n, n),
            "that looks forwards. The row is the token that looks.": lambda n: torch.ones(
                n, n
            ).triu(),
            "that is True where a token may not look. Turn it round.": lambda n: torch.ones(
                n, n
            ).triu(1),
            "a token may see itself, since its answer is the next one.": lambda n: torch.ones(
                n, n
            ).tril(-1),
        },
    )
    if remark.startswith(CORRECT) and getattr(answer(2), "dtype", None) is not torch.bool:
        return "Not yet: the pattern is right, but it must be a tensor of True and False: .bool()."
    return remark


def _block(x: Tensor, layer: Any) -> Tensor:
    x = x + layer.attend(layer.norm_1(x))
    return x + layer.feed_forward(layer.norm_2(x))


@check_or_replace(_block)
def block(answer: Any) -> str:
    # Stand-ins that differ from each other, so that any other wiring gives other numbers.
    one, two, attend, think = torch.tanh, torch.sigmoid, torch.sin, torch.square
    layer = SimpleNamespace(norm_1=one, norm_2=two, attend=attend, feed_forward=think)
    add_both = "each part's result must be added to x, and not replace it."

    def half(x: Tensor, part: Any, norm: Any) -> Tensor:
        return x + part(norm(x))

    return judge_function(
        answer,
        _block,
        [(torch.linspace(-2, 2, 24).view(2, 3, 4), layer)],
        "GPT-2 is a stack of these.",
        {
            add_both: lambda x, _: think(two(attend(one(x)))),
            f"{add_both} Look at the first.": lambda x, _: half(attend(one(x)), think, two),
            f"{add_both} Look at the second.": lambda x, _: think(two(half(x, attend, one))),
            "the norms are missing.": lambda x, _: (y := x + attend(x)) + think(y),
            "normalise what goes into each part, and not x itself.": lambda x, _: two(
                (y := one(x + attend(x))) + think(y)
            ),
            "normalise only what goes into each part. Add to x as it was.": lambda x, _: (
                (z := two((y := one(x)) + attend(y))) + think(z)
            ),
            "the second part must read the x that the first has added to.": lambda x, _: (
                half(x, attend, one) + think(two(x))
            ),
            "the second part has a norm of its own, norm_2.": lambda x, _: half(
                half(x, attend, one), think, one
            ),
            "that is the first half. Now add the feed-forward part.": lambda x, _: half(
                x, attend, one
            ),
        },
    )


def _loss(model: Any, ids: Tensor) -> Tensor:
    return F.cross_entropy(model(ids[:, :-1]).flatten(0, 1), ids[:, 1:].flatten())


def _toy() -> tuple[nn.Module, Tensor]:
    generator = torch.Generator().manual_seed(0)
    model = nn.Embedding.from_pretrained(torch.randn(9, 9, generator=generator), freeze=False)
    return model, torch.randint(9, (3, 7), generator=generator)


@check_or_replace(_loss)
def next_token_loss(answer: Any) -> str:
    def between(inputs: slice, targets: slice) -> Any:
        return lambda model, ids: F.cross_entropy(model(ids[:, inputs]).mT, ids[:, targets])

    never = (
        "the labels are not shifted, so each answer is the input itself. It would learn to copy."
    )
    remark = judge_function(
        answer,
        _loss,
        [_toy()],
        "Each token is the answer to the one before it.",
        {
            never: between(slice(None), slice(None)),
            f"{never} Drop the first token from the targets.": between(slice(-1), slice(-1)),
            f"{never} Drop the last token from the inputs.": between(
                slice(1, None), slice(1, None)
            ),
            "the labels are shifted twice. It would learn to skip a token.": between(
                slice(-2), slice(2, None)
            ),
            "the shift goes the wrong way. It would learn the token before.": between(
                slice(1, None), slice(-1)
            ),
            "that is the sum. The loss is the mean.": lambda m, ids: (
                _loss(m, ids) * ids[:, 1:].numel()
            ),
            "cross_entropy does the softmax itself, so give it the logits.": lambda m, ids: _loss(
                lambda x: m(x).softmax(-1), ids
            ),
        },
    )
    if remark.startswith(CORRECT) and not getattr(answer(*_toy()), "requires_grad", False):
        return "Not yet: the number is right, but backward() needs the tensor, with no .item()."
    return remark


def _step(model: Any, optimizer: Any, ids: Tensor) -> float:
    loss = _loss(model, ids)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()


@check_or_replace(_step)
def training_step(answer: Any) -> str:
    def three_times(step: Any) -> Any:
        """A gradient that was not cleared shows only in later steps."""

        def losses() -> Any:
            model, ids = _toy()
            optimizer = torch.optim.SGD(model.parameters(), 2.0)
            found = [step(model, optimizer, ids) for _ in range(3)]
            return found[0] if found[0] is ... or found[0] is None else found

        return losses

    def never_cleared(model: Any, optimizer: Any, ids: Tensor) -> float:
        (loss := _loss(model, ids)).backward()
        optimizer.step()
        return loss.item()

    remark = judge_function(
        three_times(answer),
        three_times(_step),
        [()],
        "Every model in this course learns by that step.",
        {
            "the gradients pile up from step to step. Call optimizer.zero_grad().": three_times(
                never_cleared
            ),
            "the weights do not move. The order is zero_grad, backward, step.": three_times(
                lambda model, _, ids: _loss(model, ids)
            ),
        },
    )
    model, ids = _toy()
    if remark.startswith(CORRECT) and torch.is_tensor(
        answer(model, torch.optim.SGD(model.parameters()), ids)
    ):
        return "Not yet: it learns, but return loss.item(). A tensor would hold on to more memory."
    return remark
