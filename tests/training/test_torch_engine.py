import os
import signal
import subprocess
import sys
from functools import partial
from unittest import mock

import numpy as np
import pytest
import torch
from support import largest_difference, tiny_arguments, tiny_settings
from torch.utils._python_dispatch import TorchDispatchMode

from benchmarks import clocks
from nbhelpers.batches import target_count
from nbhelpers.objectives import mlm
from nbhelpers.training import train, tricks
from nbhelpers.training.budget import Budget
from nbhelpers.training.engines.cross_entropy import summed_cross_entropy
from nbhelpers.training.engines.muon import MOMENTUM, Muon, orthogonalise
from nbhelpers.training.setting_up import set_up
from nbhelpers.training.trials import trial


def test_accumulation_gives_the_loss_and_gradient_of_the_whole_batch(data):
    ids = data.train.shuffled(0, 8, seed=0)
    ids[:3, 4:] = data.tokenizer.pad_token_id  # so that the parts have unequal numbers of targets
    batch = mlm.training_batch(ids, data.tokenizer, 0.3, np.random.default_rng(0))
    results = []
    for accumulation in (1, 4):
        settings = tiny_settings(accumulation=accumulation)
        engine, targets = set_up(data, settings).engine, target_count(batch)
        loss = sum(engine.backward(engine.forward(p, targets)) for p in engine.parts(batch, 0))
        assert loss.item() == pytest.approx(engine.loss(batch), rel=1e-5)
        results.append([loss, *(parameter.grad for parameter in engine.model.parameters())])
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_half_precision_follows_full_precision(data, precision, tmp_path):
    full, half = (
        train(data, tiny_settings(precision=name), tmp_path / name).metrics
        for name in ("fp32", precision)
    )
    assert precision in half["hardware"]
    assert half["validation_loss"] == pytest.approx(full["validation_loss"], abs=0.02)


@pytest.mark.parametrize("objective", ["mlm", "plm"])
def test_a_step_never_waits_for_the_device_and_keeps_its_shapes(packed, objective):
    """Reading a value, or making a shape that depends on one, is what stalls a GPU."""
    calls = []

    class Record(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            calls.append((operation, [a.shape for a in arguments if torch.is_tensor(a)]))
            return operation(*arguments, **options or {})

    setup = set_up(packed(objective), tiny_settings(objective))
    engine = setup.engine
    trial(setup, Budget(steps=1))
    with Record():
        for step in (1, 2):
            [part] = engine.parts(setup.task.batch(step), step)
            engine.backward(engine.forward(part, target_count(part)))
            engine.step(1.0)
    assert calls[: len(calls) // 2] == calls[len(calls) // 2 :] != []
    waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
    assert {str(operation) for operation, _ in calls if waits & set(operation.tags)} == set()


@pytest.mark.slow
@pytest.mark.parametrize("objective", ["mlm", "plm"])
def test_compiled_as_one_graph_it_learns_the_same(packed, objective, tmp_path, monkeypatch):
    """The eager backend traces all that a GPU's would, and needs no C compiler."""
    whole = mock.Mock(side_effect=partial(torch.compile, fullgraph=True, backend="aot_eager"))
    monkeypatch.setattr(torch, "compile", whole)
    for compiled in (False, True):
        train(
            packed(objective), tiny_settings(objective, compile=compiled), tmp_path / str(compiled)
        )
    assert whole.call_count == 1
    assert largest_difference(tmp_path / "False", tmp_path / "True") < 1e-3


def test_each_run_of_the_race_leaves_out_its_own_trick(data, monkeypatch):
    monkeypatch.setattr(tricks, "Budget", lambda seconds: Budget(steps=3))
    stock = mock.Mock(side_effect=mlm.plain_logits)
    monkeypatch.setattr(mlm, "plain_logits", stock)
    laps = {lap.name: lap.loss for lap in tricks.race(data, tiny_settings(precision="bf16"))}
    usual = laps.pop("every trick")
    assert stock.called
    assert laps.pop("without targets only") == pytest.approx(usual, abs=5e-3)
    assert laps.pop("without head start") > usual + 0.5
    assert len({usual, *laps.values()}) == 3


def test_a_countdown_completes_its_schedule_though_the_first_step_compiles(monkeypatch):
    clock = iter([0, 50, *np.arange(50, 101, 0.5)])
    monkeypatch.setattr(clocks, "time", mock.Mock(monotonic=lambda: next(clock)))
    rates = list(clocks.countdown(100))
    assert (len(rates), max(rates)) == (101, 1)
    assert rates[2] < 0.3
    assert rates[-1] < 0.03


def test_bf16_is_not_chosen_where_it_would_be_emulated():
    code = (
        "import torch; from nbhelpers.system.torch_hardware import native_precision;"
        "print(native_precision(torch.device('cpu')))"
    )
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"fp32"


def test_orthogonalising_evens_out_the_singular_values():
    torch.manual_seed(0)
    matrices = torch.randn(3, 16, 40) * torch.logspace(0, -1.5, 16)[:, None]
    values = torch.linalg.svdvals(orthogonalise(matrices, torch.float32))
    assert 0.6 < values.min() < values.max() < 1.3


def test_muon_takes_pytorchs_steps():
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in [(16, 40), (40, 16), (16, 16)]]
    ours, theirs = ([torch.nn.Parameter(x.clone()) for x in start] for _ in range(2))
    optimizers = [
        Muon(ours, 0.01, 0.1, torch.float32),
        torch.optim.Muon(theirs, 0.01, 0.1, MOMENTUM, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for before, one, other in zip(start, ours, theirs, strict=True):
        assert (one - other).norm() < 0.05 * (other - before).norm()


@pytest.mark.slow
@pytest.mark.parametrize("objective", ["mlm", "plm"])
def test_two_processes_match_one(tmp_path, objective):
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    for count in (1, 2):
        command = [
            *launch,
            "--local-addr=127.0.0.1",
            f"--nproc-per-node={count}",
            "-m",
            "nbhelpers",
        ]
        arguments = tiny_arguments(objective, tmp_path / str(count), accumulation=2)
        said = subprocess.check_output([*command, *arguments], text=True)
        assert said.count("Validation loss") == 1
    assert "2 × " in said
    assert largest_difference(tmp_path / "1", tmp_path / "2") < 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_under_torchrun_leaves_a_checkpoint(tmp_path, stop):
    launch = "-m torch.distributed.run --standalone --local-addr=127.0.0.1 --nproc-per-node=2"
    arguments = tiny_arguments("mlm", tmp_path / "run", steps=1000)
    command = [sys.executable, *launch.split(), "-m", "nbhelpers", *arguments]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as job:
        next(line for line in job.stdout if "5% step" in line)
        job.send_signal(stop)
        assert "Stopped at step" in job.stdout.read()
    assert list((tmp_path / "run/checkpoints").glob("step-*"))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_our_cross_entropy_and_its_gradient_are_pytorchs(dtype):
    logits = (5 * torch.randn(40, 30, generator=torch.manual_seed(0))).to(dtype).requires_grad_()
    targets = torch.where(torch.arange(40) % 3 > 0, torch.arange(40) % 30, -100)
    ours = summed_cross_entropy(logits, targets)
    theirs = torch.nn.functional.cross_entropy(logits.float(), targets, reduction="sum")
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(x / 7, logits) for x in (ours, theirs)))
