import json
from dataclasses import fields

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel, PreTrainedConfig

from nbhelpers.blocks import Blocks
from nbhelpers.errors import NbhelpersError
from nbhelpers.gpt2 import (
    GPT2,
    Config,
    generate_ids,
    load_gpt2,
    next_token_loss,
    save_gpt2,
    to_tf_dataset,
)
from nbhelpers.gpt2.config import ACTIVATIONS, FIXED_OPTIONS
from nbhelpers.system.keras_startup import keras

SIZES = {"vocab_size": 50, "n_positions": 64, "n_embd": 32, "n_layer": 2, "n_head": 4}
SMALL = SIZES | {"initializer_range": 0.3, "bos_token_id": 0, "eos_token_id": 0}


def stock(**changes):
    torch.manual_seed(0)
    return GPT2LMHeadModel(GPT2Config(**SMALL | changes)).eval()


@torch.no_grad()
def assert_interchangeable(ours, theirs, prompt):
    ids = list(prompt)
    for _ in range(50):
        ids.append(int(theirs(torch.tensor([ids])).logits[0, -1].argmax()))
    assert generate_ids(ours, prompt, 50, temperature=0, stop_at_end=False) == ids[len(prompt) :]
    assert np.abs(ours(np.array([ids])) - theirs(torch.tensor([ids])).logits.numpy()).max() < 1e-3


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_an_import_matches_transformers(tmp_path, activation):
    theirs = stock(activation_function=activation, n_inner=40, layer_norm_epsilon=0.01)
    theirs.save_pretrained(tmp_path)
    assert_interchangeable(load_gpt2(tmp_path), theirs, [3, 4])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_shards_load(tmp_path, dtype):
    theirs = stock().to(dtype)
    theirs.save_pretrained(tmp_path, max_shard_size="20kB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    assert_interchangeable(load_gpt2(tmp_path), theirs.float(), [3, 4])


def test_after_2_comes_3_in_keras_and_after_export(tmp_path):
    keras.utils.set_random_seed(0)
    ours = GPT2(Config(**SMALL | {"initializer_range": 0.02}))
    ours.compile(keras.optimizers.AdamW(0.01), next_token_loss)
    blocks = Blocks(np.tile([1, 2, 3, 4], 70), 7, 50)
    ours.fit(to_tf_dataset(blocks, 8, passes=12), shuffle=False, verbose=0)
    assert generate_ids(ours, [1, 2], 4, temperature=0) == [3, 4, 1, 2]
    theirs, report = GPT2LMHeadModel.from_pretrained(
        save_gpt2(ours, tmp_path), output_loading_info=True
    )
    assert not any(report.values())
    assert_interchangeable(ours, theirs, [1, 2])


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *((name, not value) for name, value in FIXED_OPTIONS.items()),
        ("activation_function", "silu"),
    ],
)
def test_an_option_that_is_not_implemented_is_refused_by_name(tmp_path, option, value):
    config = Config(**SMALL).to_dict() | {option: value}
    (tmp_path / "config.json").write_text(json.dumps(config), "utf-8")
    with pytest.raises(NbhelpersError, match=option):
        load_gpt2(tmp_path)


def test_every_option_of_transformers_is_implemented_or_refused():
    theirs = GPT2Config().to_dict().keys() - PreTrainedConfig().to_dict().keys()
    ours = {field.name for field in fields(Config)} | FIXED_OPTIONS.keys()
    # The summary is a head of another class, and caching changes no result.
    assert {name for name in theirs - ours if not name.startswith("summary_")} == {"use_cache"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transformer.ln_f.bias": None}, "lacks these weights: ln_f.bias"),
        ({"transformer.ln_f.bias": np.zeros(3)}, "ln_f.bias of shape"),
        ({"score.weight": np.zeros(3)}, "score.weight"),
        ({"lm_head.weight": np.zeros((50, 32))}, "tie_word_embeddings"),
    ],
)
def test_weights_that_do_not_fit_are_named(tmp_path, change, message):
    stock().save_pretrained(tmp_path)
    file = tmp_path / "model.safetensors"
    save_file({k: v for k, v in (load_file(file) | change).items() if v is not None}, file)
    with pytest.raises(NbhelpersError, match=message):
        load_gpt2(tmp_path)


@pytest.mark.slow
def test_openais_weights_match_transformers(hub):
    folder = hub("openai-community/gpt2")
    prompt = AutoTokenizer.from_pretrained(folder)("The best way to learn is")["input_ids"]
    assert_interchangeable(load_gpt2(folder), GPT2LMHeadModel.from_pretrained(folder), prompt)
