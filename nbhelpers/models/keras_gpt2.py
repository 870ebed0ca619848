"""GPT-2 in Keras. The network itself is in `nbhelpers.gpt2`."""

from pathlib import Path
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizerFast

from nbhelpers.blocks import PackedCorpus
from nbhelpers.gpt2 import GPT2, Config, load_gpt2
from nbhelpers.gpt2.config import FIXED_OPTIONS
from nbhelpers.gpt2.weights import named_weights
from nbhelpers.models import gpt2_recipe
from nbhelpers.models.architecture import Architecture
from nbhelpers.setting_types import Settings
from nbhelpers.system.keras_hardware import on_device
from nbhelpers.system.keras_startup import keras


class KerasGPT2(Architecture):
    title = "GPT-2"
    fixed_options = tuple(FIXED_OPTIONS.items())

    def config(self, tokenizer: PreTrainedTokenizerFast, settings: Settings) -> Config:
        return Config(
            vocab_size=len(tokenizer),
            n_positions=settings.block_size,
            n_embd=settings.width,
            n_layer=settings.layers,
            n_head=settings.heads,
            n_inner=settings.feed_forward,
            bos_token_id=tokenizer.bos_token_id,
            eos_token_id=tokenizer.eos_token_id,
            pad_token_id=tokenizer.pad_token_id,
            **gpt2_recipe.options(settings),
            **_dropouts(settings),
        )

    def build(self, data: PackedCorpus, settings: Settings) -> GPT2:
        keras.utils.set_random_seed(settings.seed)
        with on_device(settings.device):
            model = GPT2(self.config(data.tokenizer, settings))
        if settings.head_start:
            variables = named_weights(model)
            weights = {name: variable.numpy() for name, variable in variables.items()}
            rng = np.random.default_rng(settings.seed)
            gpt2_recipe.give_head_start(weights, model.config, data.train, rng)
            for name, variable in variables.items():
                variable.assign(weights[name])
        return model

    def load(self, folder: Path, settings: Settings) -> GPT2:
        keras.utils.set_random_seed(settings.seed)
        with on_device(settings.device):
            return load_gpt2(folder, **_dropouts(settings))


def _dropouts(settings: Settings) -> dict[str, Any]:
    return dict.fromkeys(("embd_pdrop", "attn_pdrop", "resid_pdrop"), settings.dropout)
