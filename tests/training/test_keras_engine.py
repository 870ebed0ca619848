import math
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from support import largest_difference, tiny_arguments, tiny_settings
from transformers import GPT2LMHeadModel

from nbhelpers.batches import IGNORED
from nbhelpers.objectives import clm
from nbhelpers.system import keras_hardware
from nbhelpers.system.hardware import Hardware
from nbhelpers.system.storage import runs_root
from nbhelpers.training import train
from nbhelpers.training.engines.keras_engine import KerasEngine
from nbhelpers.training.setting_up import set_up, validation_batch


@pytest.fixture(scope="module")
def plain_run(packed, tmp_path_factory):
    return train(packed("clm"), tiny_settings("clm"), tmp_path_factory.mktemp("plain"))


def test_the_reported_loss_is_what_transformers_computes_from_the_export(plain_run, packed):
    ids = torch.tensor(packed("clm").validation.spread(2000, extra=1))
    logits = GPT2LMHeadModel.from_pretrained(plain_run.model_folder)(ids[:, :-1]).logits
    loss = torch.nn.functional.cross_entropy(logits.mT, ids[:, 1:]).item()
    assert plain_run.metrics["validation_loss"] == pytest.approx(loss, rel=1e-5)
    assert plain_run.metrics["perplexity"] == pytest.approx(math.exp(loss), rel=1e-4)
    assert all(point["sample"].startswith("La knabino") for point in plain_run.metrics["history"])


def test_accumulation_takes_the_steps_of_the_whole_batch(plain_run, packed):
    in_parts = train(packed("clm"), tiny_settings("clm", accumulation=4))
    assert largest_difference(plain_run.folder, in_parts.folder) < 1e-3
    first, second = (run.metrics["history"][1]["train_loss"] for run in (plain_run, in_parts))
    assert first == pytest.approx(second, rel=1e-5)


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_half_precision_follows_full_precision(plain_run, packed, precision):
    half = train(packed("clm"), tiny_settings("clm", precision=precision)).metrics
    assert precision in half["hardware"]
    assert half["validation_loss"] == pytest.approx(plain_run.metrics["validation_loss"], abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(("precision", "parts"), [("fp16", 1), ("fp16", 2), ("bf16", 2)])
def test_the_whole_step_compiles_as_it_would_on_a_gpu(packed, monkeypatch, precision, parts):
    settings = tiny_settings("clm", precision=precision, accumulation=parts, dropout=0.1)
    usual = train(packed("clm"), settings).metrics
    monkeypatch.setattr(keras_hardware, "describe", lambda *_: Hardware(precision, "T4", 1))
    assert set_up(packed("clm"), settings).engine.uses_xla
    compiled = train(packed("clm"), settings, runs_root() / "compiled").metrics
    assert compiled["validation_loss"] == pytest.approx(usual["validation_loss"], abs=0.03)
    assert compiled["validation_loss"] < compiled["history"][0]["validation_loss"] - 0.1


def test_scores_weigh_tokens_and_an_untrained_model_scores_ln_vocabulary(packed):
    data, settings = packed("clm"), tiny_settings("clm", head_start=False, dropout=0.2)
    engine = KerasEngine(clm.build_model(data, settings), settings)
    batch = validation_batch(data, settings)
    batch["targets"] = np.where(
        np.arange(len(batch["targets"]))[:, None] % 3, batch["targets"], IGNORED
    )
    whole = engine.loss(batch)
    engine.part_rows = 1
    assert engine.loss(batch) == pytest.approx(whole, rel=1e-6)
    assert whole == pytest.approx(math.log(len(data.tokenizer)), abs=0.1)


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-3), ("fp16", 0.05)])
def test_two_logical_devices_match_one(plain_run, tmp_path, precision, tolerance):
    code = """
import sys
from nbhelpers.system.keras_startup import tensorflow as tf
from nbhelpers.cli import main
[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
sys.exit(main(sys.argv[1:]))
"""
    result = python(
        code, *tiny_arguments("clm", tmp_path / "two", accumulation=2, precision=precision)
    )
    assert "2 × " in result.stdout, result.stderr
    assert result.returncode == 0, result.stderr
    assert largest_difference(plain_run.folder, tmp_path / "two") < tolerance


@pytest.mark.slow
def test_start_up_is_silent_grows_gpu_memory_and_avoids_emulated_bf16():
    code = """
import os, sys
from nbhelpers.training.engines import keras_engine
from nbhelpers.system.keras_hardware import choose_devices, native_precision
print(native_precision(choose_devices("cpu")[0]), os.environ["TF_FORCE_GPU_ALLOW_GROWTH"])
print("torch" in sys.modules)
"""
    result = python(code, ONEDNN_MAX_CPU_ISA="AVX2", KERAS_BACKEND="jax")
    assert (result.stdout.split(), result.stderr) == (["fp32", "true", "False"], "")
