"""Any masked or causal model type of transformers, in PyTorch, by a general rule."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers import AutoConfig, PreTrainedTokenizerFast

from nbhelpers.blocks import Blocks, PackedCorpus, log_frequencies
from nbhelpers.errors import NbhelpersError
from nbhelpers.models.architecture import Architecture
from nbhelpers.models.attention import at_positions
from nbhelpers.models.calling import logits_of
from nbhelpers.models.configs import KINDS, SIZE_NAMES, dropout_options, model_classes
from nbhelpers.models.memory import check_weights_fit
from nbhelpers.models.word_vectors import HEAD_GAIN, WORD_LENGTH, word_vectors
from nbhelpers.pretrained import load_pretrained
from nbhelpers.setting_types import Settings
from nbhelpers.system.model_files import COUNTS_FROM_PADDING, read_config
from nbhelpers.system.quiet import quiet_transformers

_TOKEN_ROLES = ("pad", "bos", "eos", "cls", "sep", "mask")


class Stock(Architecture):
    """A tuned architecture overrides whatever is particular to it."""

    def __init__(self, objective: str, model_type: str) -> None:
        super().__init__(objective, model_type)
        classes = model_classes(objective)
        if model_type not in classes:
            others = [name for name in KINDS if model_type in model_classes(name)]
            similar = difflib.get_close_matches(model_type.lower(), classes) or list(classes)[:1]
            hint = f"It suits {others[0]}." if others else f"Did you mean {' or '.join(similar)}?"
            raise NbhelpersError(
                f"transformers has no {KINDS[objective]} model of type {model_type!r}. {hint}"
            )
        self.class_name = classes[model_type]

    def adjust(self, values: dict[str, Any]) -> dict[str, Any]:
        """Safer, where nothing was tuned."""
        return {"learning_rate": values["learning_rate"] / 2, "candidates": 0}

    def options(self, settings: Settings) -> dict[str, Any]:
        """Config options that the general rule does not set, or sets otherwise."""
        return {}

    def initialise(self, model: Any) -> None:
        """Change the starting weights, with or without the head start."""

    def give_head_start(self, model: Any, text: Blocks) -> None:
        """Start out knowing how common each token is, if the head has a bias to hold that."""
        if (bias := getattr(model.get_output_embeddings(), "bias", None)) is not None:
            bias.copy_(torch.from_numpy(log_frequencies(text.token_counts)))

    def config(self, tokenizer: PreTrainedTokenizerFast, settings: Settings) -> Any:
        usual = AutoConfig.for_model(self.model_type)
        if usual.is_encoder_decoder or usual.get_text_config() is not usual:
            raise NbhelpersError(f"{self.model_type} is made of several networks, and not of one.")
        known, head_size = usual.to_dict(), settings.width // settings.heads
        sizes = settings.values() | {"vocab_size": len(tokenizer)}
        values = {name: sizes[size] for size, names in SIZE_NAMES.items() for name in names}
        values |= dict.fromkeys(("embedding_size", "word_embed_proj_dim"), settings.width)
        values |= {"num_key_value_heads": settings.heads, "head_dim": head_size}
        values |= {"rotary_dim": head_size, "is_decoder": self.objective == "clm"}
        values |= {f"{r}_token_id": getattr(tokenizer, f"{r}_token_id") for r in _TOKEN_ROLES}
        unused = tokenizer.pad_token_id + 1 if self._counts_from_padding(tokenizer) else 0
        for name in ("max_position_embeddings", "n_positions", "max_seq_len"):
            values[name] = settings.block_size + unused
        values = {name: value for name, value in values.items() if name in known}
        values |= dropout_options(known, settings.dropout) | self.options(settings)
        return AutoConfig.for_model(self.model_type, **values)

    def _counts_from_padding(self, tokenizer: PreTrainedTokenizerFast) -> bool:
        counts = bool(COUNTS_FROM_PADDING.search(self.model_type))
        if counts and tokenizer.pad_token_id is None:
            raise NbhelpersError(f"{self.model_type} needs a padding token, which clm has not.")
        return counts

    @torch.no_grad()
    def build(self, data: PackedCorpus, settings: Settings) -> Any:
        try:
            with quiet_transformers():
                kind = getattr(transformers, self.class_name)
                config = self.config(data.tokenizer, settings)
                with torch.device("meta"):  # which counts the weights, and holds none
                    check_weights_fit(kind(config).num_parameters(), settings)
                torch.manual_seed(settings.seed)
                model = kind(config)
        except NbhelpersError:
            raise
        except Exception as error:  # each type checks its own options, in its own way
            raise NbhelpersError(
                f"{self.model_type} cannot be built from our sizes alone: {error} Build it "
                "yourself, and give it to train(..., model=)."
            ) from error
        self.initialise(model)
        if settings.head_start:
            self.give_head_start(model, data.train)
        return model

    def load(self, folder: Path, settings: Settings) -> Any:
        dropouts = dropout_options(read_config(folder), settings.dropout)
        return load_pretrained(getattr(transformers, self.class_name), folder, **dropouts)

    def target_logits(self, model: Any, batch: Mapping[str, torch.Tensor]) -> torch.Tensor:
        """The stock forward pass, but its last and largest layer gets only the targets."""
        if "positions" not in batch:
            return logits_of(model, batch)
        head, kept = model.get_output_embeddings(), []

        def keep_targets(_: Any, inputs: tuple[torch.Tensor]) -> torch.Tensor:
            kept.append(True)
            return at_positions(inputs[0], batch["positions"])

        with head.register_forward_pre_hook(keep_targets):
            logits = logits_of(model, batch)
        return logits if kept else at_positions(logits, batch["positions"])  # some never call it


def seeded_rng() -> np.random.Generator:
    """NumPy's random numbers, from the seed that `build` gave to PyTorch."""
    return np.random.default_rng(torch.initial_seed())


def start_embeddings(table: torch.Tensor, text: Blocks, last_norm: Any, reserved: int = 0) -> float:
    """Fill a table that the head shares, but for its first few columns. Return its values' size."""
    size: float = WORD_LENGTH / table.shape[1] ** 0.5
    vectors = word_vectors(text, table.shape[1] - reserved, seeded_rng())
    table.zero_()[:, reserved:] = size * torch.from_numpy(vectors)
    last_norm.weight.fill_(HEAD_GAIN)
    return size
