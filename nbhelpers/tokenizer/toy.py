"""One small WordPiece vocabulary, behind each of transformers' two kinds of tokenizer."""

import string
import tempfile
from pathlib import Path
from typing import Any

_WORDS = "the a dog cat bird sees chases small big red in garden who what and then sleep . , ?"
VOCABULARY = [
    *["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"],
    *_WORDS.split(),
    *string.ascii_lowercase[1:],
    *(f"##{ending}" for ending in ("ing", *string.ascii_lowercase)),
]


def toy_bert_tokenizers() -> tuple[Any, Any]:
    """The fast one, written in Rust, and the one written in Python."""
    from transformers import BertTokenizer, BertTokenizerLegacy

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "vocab.txt"
        file.write_text("\n".join(VOCABULARY) + "\n", encoding="utf-8")
        python = BertTokenizerLegacy(str(file))
    return BertTokenizer(vocab={token: n for n, token in enumerate(VOCABULARY)}), python
