"""What line breaks mean, and Project Gutenberg's wrapper."""

import textwrap

import pytest
from support import prose

from nbhelpers.corpus.text import LONGEST_DOCUMENT

PARAGRAPHS = [" ".join(prose(4, seed)) for seed in range(12)]
WRAPPED = "\n\n".join(textwrap.fill(paragraph, 70) for paragraph in PARAGRAPHS)
FUNCTION = "def twice(x):\n    if x:\n        return 2 * x\n\n    return 0"


def book(text):
    return (
        "The Project Gutenberg eBook of Libro\n\nTitle: Libro\n\n"
        "*** START OF THE PROJECT GUTENBERG EBOOK LONGA\nTITOLO ***\n\nProduced by volunteers\n\n"
        f"{text}\n\nEnd of the Project Gutenberg EBook\n\n"
        "*** END OF THE PROJECT GUTENBERG EBOOK ***\n\nUpdated editions will replace this one.\n\n"
        "Any use of a Project Gutenberg work\nfalls under its terms.\n\n"
    )


def test_gutenbergs_wrapper_is_dropped(read):
    text = "Unua _linio_\n  kaj dua.\n\n\nFino."
    assert read("book.txt", book(text)) == ["Unua linio kaj dua.", "Fino."]


def test_nothing_else_is_dropped_around_and_between_books(read):
    text = "Miaj notoj.\nPliaj notoj.\n" + book(WRAPPED) + book("Dua libro.") + "Mia postparolo.\n"
    wanted = ["Miaj notoj.", "Pliaj notoj.", *PARAGRAPHS, "Dua libro.", "Mia postparolo."]
    assert read("all.txt", text) == wanted


def test_a_mention_of_gutenberg_is_text(read):
    lines = ["The Project Gutenberg eBook of Alice is free.", "End of Project Gutenberg? Never."]
    assert read("essay.txt", "\n".join(lines)) == lines


def test_wrapped_prose_is_read_by_paragraph(read):
    assert read("book.txt", WRAPPED) == PARAGRAPHS
    assert read("book.txt", WRAPPED, unit="line") == [x for x in WRAPPED.split("\n") if x]
    assert read("book.txt", WRAPPED, unit="file") == [WRAPPED]


@pytest.mark.parametrize("name", ["twice.py", "twice.md", "twice.txt"])
def test_code_stays_as_written(read, name):
    assert read(name, FUNCTION + "\n") == [FUNCTION]


@pytest.mark.parametrize(
    "blocks",
    [
        ["La vento blovas\n    tra la kamp',\nkaj nokte brulas\n    sola lamp'."] * 2,
        ["Jen la mateno,\njen la tag',\nkaj super domo\nflirtas flag'."] * 3,
        ["ANA: Kien vi iras?\nBO: Hejmen.\nANA: Jam?\nBO: Jes."] * 2,
    ],
    ids=["indented verse", "plain verse", "dialogue"],
)
def test_verse_and_dialogue_keep_their_lines(read, blocks):
    assert read("a.txt", "\n\n".join(blocks)) == blocks


def test_a_long_program_is_cut_between_lines_and_keeps_its_indentation(read):
    lines = ["class Long:", *(f"    value_{number} = {number}" for number in range(2000))]
    pieces = read("long.py", "\n".join(lines))
    assert len(pieces) > 1 and max(map(len, pieces)) <= LONGEST_DOCUMENT
    assert "\n".join(pieces).split("\n") == lines


@pytest.mark.parametrize("margin", [35, 60])
@pytest.mark.parametrize(
    "phrase", ["山上的风吹过树林和小河", "かわのみずがながれてゆく", "ลมพัดผ่านป่าและแม่น้ำ"]
)
def test_wrapped_text_with_no_spaces_gains_none(read, phrase, margin):
    paragraphs = [phrase * count + "。" for count in (19, 23, 17, 21)]
    text = "\n\n".join("\n".join(textwrap.wrap(each, margin)) for each in paragraphs)
    assert read("a.txt", text) == paragraphs
