import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from support import largest_difference, tiny_arguments, tiny_settings

from nbhelpers.objectives import mlm
from nbhelpers.training import train
from nbhelpers.training.muon import MOMENTUM, Muon, orthogonalise
from nbhelpers.training.torch_engine import TorchEngine


def test_accumulation_gives_the_loss_and_gradient_of_the_whole_batch(data):
    ids = data.train.shuffled(0, 8, seed=0)
    ids[:3, 4:] = data.tokenizer.pad_token_id  # so that the parts have unequal numbers of targets
    batch = mlm.training_batch(ids, data.tokenizer, 0.3, np.random.default_rng(0))
    results = []
    for accumulation in (1, 4):
        settings = tiny_settings(accumulation=accumulation)
        engine = TorchEngine(mlm.build_model(data, settings), mlm.target_logits, settings)
        loss = engine.backward(batch, step=0)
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


def test_bf16_is_not_chosen_where_it_would_be_emulated():
    code = (
        "import torch; from nbhelpers.training.torch_hardware import native_precision;"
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
def test_ctrl_c_under_torchrun_leaves_a_checkpoint(tmp_path):
    launch = "-m torch.distributed.run --standalone --local-addr=127.0.0.1 --nproc-per-node=2"
    arguments = tiny_arguments("mlm", tmp_path / "run", steps=1000)
    command = [sys.executable, *launch.split(), "-m", "nbhelpers", *arguments]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as job:
        next(line for line in job.stdout if "5% step" in line)
        job.send_signal(signal.SIGINT)
        assert "Stopped at step" in job.stdout.read()
    assert list((tmp_path / "run/checkpoints").glob("step-*"))
