"""Tagged sentences, from CoNLL-U or from columns that hold a word and its tag."""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

import conllu
from conllu.exceptions import ParseException

from nbhelpers.corpus.formats import format_of
from nbhelpers.corpus.opening import read_records
from nbhelpers.errors import NbhelpersError
from nbhelpers.scripts import space_between
from nbhelpers.tagging.columns import Lines, words_and_tags

_CLOSING = re.compile(r"[.,;:!?)\]]+")


@dataclass(frozen=True)
class Sentence:
    words: tuple[str, ...]
    tags: tuple[str, ...]
    joined: frozenset[int]  # the words that have no space before them
    name: str = ""

    @classmethod
    def of(cls, words: Sequence[str], tags: Sequence[str] = ()) -> "Sentence":
        """For words whose spacing is not known: only closing punctuation is taken to be joined."""
        joined = frozenset(n for n, word in enumerate(words) if _CLOSING.fullmatch(word))
        return cls(tuple(words), tuple(tags), joined)

    @classmethod
    def within(cls, text: str, places: Sequence[tuple[int, int]]) -> "Sentence":
        """For words that are ranges of a text's characters."""
        touching = (n for n, (a, b) in enumerate(pairwise(places), 1) if a[1] == b[0])
        return cls(tuple(text[start:end] for start, end in places), (), frozenset(touching))

    @property
    def spaced_words(self) -> list[str]:
        """As in running text, but with a space wherever two words could merge into one token."""
        spaced = list(self.words[:1])
        for number, (before, word) in enumerate(pairwise(self.words), 1):
            touches = number in self.joined and _is_wordy(before[-1]) != _is_wordy(word[0])
            spaced.append(word if touches else f" {word}")
        return spaced

    @property
    def as_written(self) -> list[str]:
        """The same, but with no spaces in scripts that have none."""
        spaced = self.spaced_words
        pairs = enumerate(pairwise(self.words), 1)
        return spaced[:1] + [spaced[n] if space_between(*pair) else pair[1] for n, pair in pairs]


def _is_wordy(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def read_tagged(
    path: str | os.PathLike[str], encoding: str = "utf-8", tag_column: int | None = None
) -> list[Sentence]:
    """`tag_column` counts from 1, and is needed only where several columns could hold the tags."""
    path = Path(path).expanduser()
    lines = (unicodedata.normalize("NFC", line.strip()) for line in read_records(path, encoding))
    numbered = (item for item in enumerate(lines, 1) if not item[1].startswith("-DOCSTART-"))
    blocks = [list(group) for filled, group in groupby(numbered, lambda x: bool(x[1])) if filled]
    try:
        if format_of(path) == ".conllu" or any(b[-1][1].count("\t") == 9 for b in blocks):
            if tag_column not in (None, 4):
                raise ValueError("CoNLL-U's tags are always read from its fourth column.")
            sentences = list(map(_from_conllu, blocks))
        else:
            tables = filter(None, words_and_tags(blocks, tag_column))
            sentences = [Sentence.of(*zip(*pairs, strict=True)) for pairs in tables]
    except ValueError as error:
        raise NbhelpersError(f"{path}, {error}") from error
    if not (sentences := [sentence for sentence in sentences if sentence.words]):
        raise NbhelpersError(f"{path} holds no tagged sentences.")
    return sentences


def _from_conllu(block: Lines) -> Sentence:
    """The syntactic words. Multiword tokens (`1-2`) and empty nodes (`8.1`) have no tag."""
    words, tags, joined, name = list[str](), [], set(), ""
    for number, line in block:
        if line.startswith("#"):
            name = line.partition("=")[2].strip() if re.match(r"#\s*sent_id\b", line) else name
            continue
        if len(cells := line.split("\t")) != 10:
            raise ValueError(f"line {number}: expected 10 columns between tabs, not {len(cells)}.")
        try:
            place = conllu.parser.parse_id_value(cells[0])
        except ParseException as error:
            raise ValueError(f"line {number}: {error}") from error
        if isinstance(place, tuple):
            if place[1] == "-" and "SpaceAfter=No" in cells[9]:
                joined.add(place[2])
            continue
        if place != len(words) + 1:
            raise ValueError(f"line {number}: expected word {len(words) + 1}, not {cells[0]}.")
        if not cells[1].strip() or cells[3].strip() in ("", "_"):
            raise ValueError(f"line {number}: the word or its UPOS tag is missing.")
        words.append(cells[1].strip())
        tags.append(cells[3].strip())
        if "SpaceAfter=No" in cells[9]:
            joined.add(len(words))
    return Sentence(tuple(words), tuple(tags), frozenset(joined), name)
