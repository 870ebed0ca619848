"""Saving and loading tokenizers, so that the ids after are the ids before."""

import json
import os
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from nbhelpers.errors import NbhelpersError
from nbhelpers.system.storage import digest, written_whole
from nbhelpers.tokenizer.styles import style_with, with_conventions


def save_tokenizer(tokenizer: PreTrainedTokenizerFast, path: str | os.PathLike[str]) -> Path:
    """Save to a folder, new or existing, or to a single file if the name ends in `.json`."""
    path = Path(path)
    if path.suffix.lower() == ".json" and not path.is_dir():
        with written_whole(path) as partial:
            plain_backend(tokenizer).save(str(partial))
    elif path.is_file():
        raise NbhelpersError(f"{path} is a file. Give a folder, or a name that ends in .json.")
    else:
        tokenizer.save_pretrained(path)
    return path


def load_tokenizer(path: str | os.PathLike[str]) -> PreTrainedTokenizerFast:
    """Load a folder, a `tokenizer.json`, or a folder with the older `vocab.json` + `merges.txt`."""
    path = Path(path)
    whole = path if path.is_file() else path / "tokenizer.json"
    pair = [path / "vocab.json", path / "merges.txt"]
    if not whole.is_file() and not all(file.is_file() for file in pair):
        raise NbhelpersError(
            f"There is no tokenizer in {path}: it needs tokenizer.json, "
            "or both vocab.json and merges.txt."
        )
    try:
        return _from_whole(path) if whole.is_file() else _from_pair(*pair)
    except Exception as error:  # tokenizers raises nothing narrower
        raise NbhelpersError(f"The tokenizer in {path} could not be read: {error}") from error


def _from_whole(path: Path) -> PreTrainedTokenizerFast:
    if path.is_file():
        tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(path))
    else:
        tokenizer = PreTrainedTokenizerFast.from_pretrained(path)
    # tokenizer.json lists the special tokens but not their roles, which their family implies.
    style = style_with(tokenizer.get_added_vocab().keys())
    if style and not tokenizer.special_tokens_map:
        for role, text in style.roles.items():
            setattr(tokenizer, role, text)
        tokenizer.model_input_names = list(style.model_inputs)
        tokenizer.padding_side = style.padding_side
    return tokenizer


def _from_pair(vocab: Path, merges: Path) -> PreTrainedTokenizerFast:
    """The pair holds no rules for splitting text; those are the ones of GPT-2 and RoBERTa."""
    backend = Tokenizer(models.BPE.from_file(str(vocab), str(merges)))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    known = backend.get_vocab().keys()
    if not known >= set(pre_tokenizers.ByteLevel.alphabet()):
        raise ValueError("its vocabulary lacks some of the 256 bytes, so it is not byte-level BPE")
    style = style_with(known)
    return (
        with_conventions(backend, style)
        if style
        else PreTrainedTokenizerFast(tokenizer_object=backend)
    )


def plain_backend(tokenizer: PreTrainedTokenizerFast) -> Tokenizer:
    """A private copy of the Rust tokenizer, with no padding or truncation left switched on."""
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.no_padding()
    backend.no_truncation()
    return backend


def tokenizer_fingerprint(tokenizer: PreTrainedTokenizerFast) -> str:
    """Equal for tokenizers that give the same ids."""
    parts = json.loads(tokenizer.backend_tokenizer.to_str())
    model = parts["model"]
    rules = [parts["normalizer"], parts["pre_tokenizer"], plain_backend(tokenizer).encode("").ids]
    return digest(model["vocab"], model.get("merges"), tokenizer.get_added_vocab(), rules)
