"""Tagged sentences, from CoNLL-U or from two columns of word and tag."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

import conllu
from conllu.exceptions import ParseException

from nbhelpers.corpus.files import format_of, read_lines
from nbhelpers.errors import NbhelpersError

Lines = list[tuple[int, str]]  # with their numbers

_CLOSING = re.compile(r"[.,;:!?)\]]+")
_METADATA = re.compile(r"# +(newdoc|newpar|\w+ *=)")
_COMMENT = re.compile(r"#(?!\t)")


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

    @property
    def spaced_words(self) -> list[str]:
        """As in running text, but with a space wherever two words could merge into one token."""
        spaced = list(self.words[:1])
        for number, (before, word) in enumerate(pairwise(self.words), 1):
            touches = number in self.joined and _is_wordy(before[-1]) != _is_wordy(word[0])
            spaced.append(word if touches else f" {word}")
        return spaced


def _is_wordy(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def read_tagged(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[Sentence]:
    path = Path(path).expanduser()
    lines = (unicodedata.normalize("NFC", line.strip()) for line in read_lines(path, encoding))
    sentences = []
    for has_text, group in groupby(enumerate(lines, 1), key=lambda item: bool(item[1])):
        block = [(number, line) for number, line in group if not line.startswith("-DOCSTART-")]
        if has_text and block:
            is_conllu = format_of(path) == ".conllu" or block[-1][1].count("\t") == 9
            try:
                sentences += [_from_conllu(block) if is_conllu else _from_columns(block)]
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


def _from_columns(block: Lines) -> Sentence:
    pairs = list(_pairs(block))
    return Sentence.of([word for word, _ in pairs], [tag for _, tag in pairs])


def _pairs(block: Lines) -> Iterator[list[str]]:
    for number, line in block:
        cells = [cell.strip() for cell in (line.split("\t") if "\t" in line else line.split())]
        if len(cells) == 2 and not _METADATA.match(line):
            yield cells
        elif not _COMMENT.match(line):
            raise ValueError(
                f"line {number}: expected a word and its tag, or CoNLL-U's 10 columns, "
                f"not {len(cells)}."
            )
