"""Tokens as a person would write them."""

from collections.abc import Iterable

from transformers import PreTrainedTokenizerFast
from transformers.convert_slow_tokenizer import bytes_to_unicode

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


def _spelled_out(piece: str) -> str:
    text = bytes(_BYTES[character] for character in piece).decode(errors="backslashreplace")
    return text.translate(_VISIBLE)
