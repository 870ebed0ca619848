"""Tokens as a person would write them."""

import re
from collections.abc import Iterable

import numpy as np
from transformers import PreTrainedTokenizerFast
from transformers.convert_slow_tokenizer import bytes_to_unicode

from nbhelpers.tokenizer.styles import special_ids

# A byte-level vocabulary spells each byte as one printable character, so ` ŝi` reads `ĠÅĿi`.
_BYTES = {character: byte for byte, character in bytes_to_unicode().items()}
BROKEN = "\ufffd"  # what decoding gives for part of a character
_VISIBLE = str.maketrans({" ": "·", "\n": "↵", "\t": "→"})


def is_byte_level(tokenizer: PreTrainedTokenizerFast) -> bool:
    return bool(tokenizer.convert_tokens_to_string(["aĠb"]) == "a b")


def readable_tokens(tokenizer: PreTrainedTokenizerFast, ids: Iterable[int]) -> list[str]:
    """A space is a dot, and a token that holds only part of a character shows those bytes."""
    pieces = tokenizer.convert_ids_to_tokens([int(token) for token in ids])
    if not is_byte_level(tokenizer):
        return list(pieces)
    return [_spelled_out(piece) if set(piece) <= _BYTES.keys() else piece for piece in pieces]


def readable_text(tokenizer: PreTrainedTokenizerFast, ids: Iterable[int]) -> str:
    """Decoded, with any bytes that are only part of a character spelled out."""
    ids = [int(token) for token in ids]
    if BROKEN not in (text := str(tokenizer.decode(ids))):
        return text
    return _spelled_out("".join(tokenizer.convert_ids_to_tokens(ids)))


def token_bytes(tokenizer: PreTrainedTokenizerFast) -> np.ndarray:
    """How many bytes of text each token stands for."""
    pieces = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    if not is_byte_level(tokenizer):  # SentencePiece writes a space as ▁, and a lone byte as <0x0A>
        pieces = [re.sub("▁|<0x..>", " ", piece).encode() for piece in pieces]
    sizes = np.array(list(map(len, pieces)))
    # One byte separates two documents: the space put before a first word, or else the end token.
    adds_a_space = len("".join(tokenizer.tokenize("a"))) > 1
    sizes[special_ids(tokenizer)] = 0 if adds_a_space else 1
    return sizes


def _spelled_out(piece: str) -> str:
    text = bytes(_BYTES[character] for character in piece).decode(errors="backslashreplace")
    return text.translate(_VISIBLE)
