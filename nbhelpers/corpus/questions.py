"""Questions for a model in its corpus's language: gaps, openings and minimal pairs."""

import re
import unicodedata
from collections import Counter
from itertools import islice, product

from nbhelpers.corpus.loading import Corpus, texts
from nbhelpers.scripts import UNSPACED_RANGES

Pair = tuple[str, str]  # the right sentence, then the wrong one

_GAPS = {
    "eo": [
        "La suno <mask>.",
        "Li sidis en la <mask>.",
        "Ŝi legas la <mask>.",
        "Mi <mask> tre feliĉa.",
        "La patro <mask> la patrino venis.",
        "La junaj <mask> kantis.",
    ],
}
_LONG_GAPS = {
    "eo": [
        "Li sidis <mask><mask><mask> kaj legis.",
        "Mi vidis <mask><mask><mask> en la ĝardeno.",
        "La knabo <mask><mask><mask>.",
        "Ŝi diris, ke <mask><mask><mask> tre bela.",
    ],
}
_OPENINGS = {
    "eo": ["La knabino", "En la ĝardeno"],
    "en": ["The city was", "In 1998 , the band"],
    "oz": ["Dorothy looked at the", "The Scarecrow"],
}
_UNIT = rf"(?:[{UNSPACED_RANGES}]|[^\s{UNSPACED_RANGES}]+)\s*"  # a word, or else a character
_ADJECTIVES = ("granda", "malgranda", "bela", "nova", "malnova")
_PLACES = ("domo", "ĝardeno", "urbo", "ĉambro", "arbaro", "vilaĝo")


def gap_prompts(corpus: Corpus, mask_token: str = "<mask>") -> list[str]:
    """Sentences with one gap: our own for a known language, else from the validation text."""
    if corpus.language in _GAPS:
        return [prompt.replace("<mask>", mask_token) for prompt in _GAPS[corpus.language]]
    return [with_gap(opening, mask_token) for opening in _openings(corpus, mask_token)]


def with_gap(text: str, mask_token: str) -> str:
    units = re.findall(_UNIT, text) or [""]
    middle = len(units) // 2
    units[middle] = mask_token + units[middle][len(units[middle].rstrip()) :]
    return "".join(units)


def common_phrase(corpus: Corpus) -> str:
    """The commonest three words running: for a card, which should give no sentence away."""
    sample = (text[:1000] for text in islice(texts(corpus.train), 2000))
    runs: Counter[tuple[str, ...]] = Counter()
    for line in "\n".join(sample).splitlines():
        units = re.findall(_UNIT, line)
        runs.update(zip(units, units[1:], units[2:], strict=False))
        runs.update([tuple(units)] * (0 < len(units) < 3))
    phrases = ("".join(run).strip() for run, _ in runs.most_common(500))
    ranked = sorted(phrases, key=lambda phrase: (not _is_words(phrase), len(phrase) > 60))
    return ranked[0][:60]


def _is_words(text: str) -> bool:
    return all(unicodedata.category(each)[0] in "LMZ" for each in text)


def long_gap_prompts(corpus: Corpus) -> list[str]:
    """Sentences with a gap of three tokens."""
    if corpus.language in _LONG_GAPS:
        return _LONG_GAPS[corpus.language]
    return [prompt.replace("<mask>", "<mask>" * 3) for prompt in gap_prompts(corpus)]


def opening_prompts(corpus: Corpus) -> list[str]:
    """Words for a model to continue: our own for a known language, else from validation text."""
    if ours := _OPENINGS.get(corpus.name) or _OPENINGS.get(corpus.language or ""):
        return ours
    return [" ".join(text.split()[:3])[:20] for text in _openings(corpus, "<|endoftext|>")]


def _openings(corpus: Corpus, avoiding: str) -> list[str]:
    """The first words of a few validation documents, few enough to fit any model's block."""
    documents = sorted(islice(texts(corpus.validation), 50), key=len, reverse=True)
    starts = (
        text.replace(avoiding, " ").encode()[:60].decode(errors="ignore") for text in documents
    )
    return [" ".join(start.split()[:-1]) or start for start in islice(starts, 5)]


def minimal_pairs(corpus: Corpus) -> dict[str, list[Pair]]:
    """Pairs that differ only in whether an adjective agrees with its noun; or else in word order.

    Each ending is right in half of the pairs, so a liking for common or short words scores 50%.
    The frames allow both forms of the noun, so the noun is the only clue.
    """
    if corpus.language != "eo":
        return {"word order": _swapped(corpus)}
    return {
        "plural (-j)": _agreement("Ili estis en la {} {}.", "j"),
        "accusative (-n)": _agreement("Li kuris en la {} {}.", "n"),
    }


def _agreement(frame: str, ending: str) -> list[Pair]:
    return [
        (
            frame.format(adjective + right, noun + right),
            frame.format(adjective + wrong, noun + right),
        )
        for adjective, noun in product(_ADJECTIVES, _PLACES)
        for right, wrong in (("", ending), (ending, ""))
    ]


def _swapped(corpus: Corpus) -> list[Pair]:
    """For any language: a piece of validation text, and the same with two neighbours swapped."""
    pairs: dict[Pair, None] = {}
    for text in islice(texts(corpus.validation), 500):
        units = re.findall(_UNIT, " ".join(text[:1000].split()) + " ")
        for start in range(0, len(units) - 3, 6):
            first, second, third, *rest = units[start : start + 6]
            right, wrong = (
                "".join([first, *two, *rest]).strip() for two in ((second, third), (third, second))
            )
            if right != wrong and len(right.encode()) < 60:  # so that it fits any model's block
                pairs[right, wrong] = None
    return list(pairs)[:: 1 + len(pairs) // 100]
