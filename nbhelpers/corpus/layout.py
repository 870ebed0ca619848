"""Guessing from a text's first lines what its line breaks mean.

They may end documents, as in a list of sentences. They may mean nothing, as in prose that was
wrapped at a margin. Or they may be part of the text, as in code, verse and dialogue.
"""

import re
from collections import Counter
from itertools import groupby, pairwise

from nbhelpers.scripts import UNSPACED

FENCES = ("```", "~~~")
_SENTENCE_END = re.compile(r"[.!?…。！？।؟][\"'”’»」』)）]*$")
_SPEAKER = re.compile(r"([^\W\d][\w .'-]{0,24})(: |:$|：)")


def indentation(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def margin_of(lines: list[str]) -> int:
    lengths = sorted(filter(None, (len(line.strip()) for line in lines)))
    return lengths[len(lengths) * 9 // 10] if lengths else 0


def is_wrapped(lines: list[str]) -> bool:
    """True for prose broken at a margin: many lines reach it, and the next one carries on."""
    stripped, margin = [line.strip() for line in lines], margin_of(lines)
    written = list(filter(None, stripped))
    breaks = [(line, after) for line, after in pairwise(stripped) if line and after]
    full = [(line, after) for line, after in breaks if len(line) > 0.75 * margin]
    if 2 * sum(bool(UNSPACED.search(line[-3:])) for line in written) > len(written):
        # Such scripts break anywhere, so all of a paragraph's lines but the last are full.
        carried_on = sum(line[-1] not in "。！？，、；」』”.!?" for line, _ in full)
        ends = len(written) > len(breaks) + 1 or _SENTENCE_END.search(written[-1])
        return 20 <= margin <= 200 and bool(ends) and carried_on > max(1, 0.5 * len(breaks))
    carried_on = sum(line[-1].isalnum() for line, _ in full)
    paragraph_ends = sum(not a[-1].isalnum() for a, b in pairwise(stripped) if a and not b)
    is_verse = sum(after[0].isupper() for _, after in full) > 0.8 * len(full)
    return (
        len(written) >= 10
        and 50 <= margin <= 100
        and paragraph_ends > 1
        and carried_on > 0.3 * len(written)
        and not is_verse
    )


def has_layout(lines: list[str]) -> bool:
    """True if there are signs that lines belong together as they stand."""
    blocks = [list(block) for blank, block in groupby(lines, key=str.isspace) if not blank]
    breaks = [pair for block in blocks for pair in pairwise(block)]
    if any(line.startswith(FENCES) for line in lines):
        return True
    if not breaks:
        return False
    steps = sum(abs(indentation(a) - indentation(b)) > 1 for a, b in breaks)
    return (
        steps >= 0.1 * len(breaks)
        or _is_dialogue([line for block in blocks for line in block], len(blocks))
        or (margin_of(lines) <= 120 and _runs_on(breaks, blocks))
    )


def _is_dialogue(lines: list[str], blocks: int) -> bool:
    """Most lines, or most blocks, open with one of a few names, and the names take turns."""
    speakers = [found[1] for line in lines if (found := _SPEAKER.match(line))]
    return (
        (len(speakers) >= 0.8 * len(lines) or len(speakers) >= 0.8 * blocks > 1)
        and 2 <= len(Counter(speakers)) <= 0.7 * len(speakers)
        and sum(a != b for a, b in pairwise(speakers)) >= 0.6 * len(speakers)
    )


def _runs_on(breaks: list[tuple[str, str]], blocks: list[list[str]]) -> bool:
    """Sentences go on past the ends of lines, which is not so in a list of them."""
    unfinished = [(a.strip(), b.strip()) for a, b in breaks if not _SENTENCE_END.search(a.strip())]
    stanzas = [block for block in blocks if 2 <= len(block) <= 40]
    in_stanzas = len(stanzas) >= 2 and 2 * sum(map(len, stanzas)) > len(breaks) + len(blocks)
    after_commas = sum(line[-1] in ",;，、；" for line, _ in unfinished)
    in_mid_sentence = sum(after[0].islower() and ". " in line for line, after in unfinished)
    return (
        (in_stanzas and len(unfinished) >= 0.4 * len(breaks))
        or after_commas >= 0.2 * len(breaks)
        or in_mid_sentence >= 0.15 * len(breaks)
    )
