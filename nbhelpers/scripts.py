"""Scripts that put no spaces between words, and so cannot be cut up or joined at spaces."""

import re

import regex

# Thai, Lao, Tibetan, Myanmar and Khmer; then Chinese and Japanese, with their punctuation.
UNSPACED_RANGES = (
    "\u0e00-\u109f\u1780-\u17ff"
    "\u2e80-\u2fdf\u3001-\u312f\u3190-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff"
)
UNSPACED = re.compile(f"[{UNSPACED_RANGES}]")
# A run of letters and digits; or else one character, with its accents.
WORD = regex.compile(rf"(?:(?![{UNSPACED_RANGES}])[\p{{L}}\p{{M}}\p{{N}}])+|\S\p{{M}}*")


def space_between(before: str, after: str) -> str:
    """What joins two words, or two lines of one paragraph."""
    return "" if UNSPACED.search(before[-1:] + after[:1]) else " "
