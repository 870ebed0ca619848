"""Step two: a tokenizer learned from the corpus, and the one way to save and load it."""

from nbhelpers.tokenizer.display import readable_tokens
from nbhelpers.tokenizer.files import load_tokenizer, save_tokenizer, tokenizer_fingerprint
from nbhelpers.tokenizer.learning import train_tokenizer

__all__ = [
    "load_tokenizer",
    "readable_tokens",
    "save_tokenizer",
    "tokenizer_fingerprint",
    "train_tokenizer",
]
