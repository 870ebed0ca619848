import bz2
import gzip
import json
import lzma
import textwrap
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbhelpers.corpus.files import Reading, find_files, read_documents
from nbhelpers.corpus.text import LONGEST_DOCUMENT, cut_to_size
from nbhelpers.errors import NbhelpersError

DOCUMENTS = ["Ŝi legas en la ĝardeno.", 'Li diris: "jes, certe"; kaj foriris.', "日本語 🙂"]
TEXT = "\n".join(DOCUMENTS) + "\n"
JSONL = "".join(json.dumps({"id": "a1", "text": text}) + "\n" for text in DOCUMENTS)


def table(delimiter, header="id,text"):
    quoted = ['"{}"'.format(text.replace('"', '""')) for text in DOCUMENTS]
    rows = [f"{number}{delimiter}{text}" for number, text in enumerate(quoted)]
    return "\n".join([header.replace(",", delimiter), *rows]) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents(path, Reading(**options)))

    return read


SAME_TEXT = {
    "plain.txt": TEXT,
    "no-suffix": TEXT,
    "no-last-line-end.txt": TEXT.strip(),
    "bom.txt": TEXT.encode("utf-8-sig"),
    "utf-16.txt": TEXT.encode("utf-16"),
    "utf-16-be.txt": ("\ufeff" + TEXT).encode("utf-16-be"),
    "windows.txt": TEXT.replace("\n", "\r\n"),
    "old-mac.txt": TEXT.replace("\n", "\r"),
    "decomposed.txt": unicodedata.normalize("NFD", TEXT),
    "blank-rows.txt": "\n" + TEXT.replace("\n", "  \n\n \t\n"),
    "text.TXT.GZ": gzip.compress(TEXT.encode("utf-16")),
    "text.txt.bz2": bz2.compress(TEXT.encode()),
    "text.txt.xz": lzma.compress(TEXT.encode()),
    "text.txt.zst": pa.compress(TEXT.encode(), "zstd", asbytes=True),
    "rows.jsonl": JSONL,
    "rows.JSONL": ("\ufeff" + JSONL + '\n{"text": null}\n').replace("\n", "\r\n"),
    "rows.jsonl.gz": gzip.compress(JSONL.encode()),
    "commas.csv": table(","),
    "semicolons.csv": table(";").encode("utf-8-sig"),
    "other-name.csv": table(",", "id,frazo"),
    "empty-rows.csv": ",\n" + table(",", "ID, Text") + ",\n\n",
    "tabs.tsv": table("\t"),
}


@pytest.mark.parametrize("name", SAME_TEXT)
def test_every_way_of_saving_the_text_gives_the_same_documents(read, name):
    assert read(name, SAME_TEXT[name]) == DOCUMENTS


def test_parquet(tmp_path):
    pq.write_table(pa.table({"text": DOCUMENTS, "url": ["a", "b", "c"]}), tmp_path / "a.parquet")
    assert list(read_documents(tmp_path / "a.parquet", Reading())) == DOCUMENTS


@pytest.mark.parametrize("separator", ["\u2028", "\u2029", "\x85", "\x0c"])
def test_only_line_ends_end_a_record(read, separator):
    text = f"unu{separator}du"
    assert read("a.txt", text) == [text]
    assert read("a.jsonl", json.dumps({"text": text}, ensure_ascii=False)) == [text]


@pytest.mark.parametrize(
    ("name", "content", "message", "remedy"),
    [
        ("a.txt", "Ŝi legas".encode("iso-8859-3"), "not valid utf-8", {"encoding": "iso-8859-3"}),
        ("a.txt", "Si legas".encode("utf-16-le"), "NUL bytes", {"encoding": "utf-16le"}),
        ("a.csv", "title,body\nUnu,Ŝi legas\n", "'title', 'body'", {"column": "body"}),
    ],
)
def test_an_ambiguous_file_names_the_setting_that_settles_it(read, name, content, message, remedy):
    with pytest.raises(NbhelpersError, match=f"{name}.*{message}.*--{next(iter(remedy))}"):
        read(name, content)
    assert read(name, content, **remedy)[0].endswith("i legas")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2"),
        ("a.json", '[{"text": "a"}]', "one JSON object a line"),
        ("a.jsonl", '{"text": "a"}\n{"txet": "b"}\n', "record 2"),
        ("a.csv", "id,text\n1,unu, du\n", "line 2.*needs quotes"),
        ("a.csv", 'id,text\n1,"unu\n2,du\n', "unexpected end"),
        ("a.txt.gz", gzip.compress(TEXT.encode())[:-12], "could not be read"),
        ("a.parquet", "not parquet", "could not be read"),
        ("a.pdf", "%PDF-1.4", "is a .pdf file"),
    ],
)
def test_a_broken_file_is_reported_by_name(read, name, content, message):
    with pytest.raises(NbhelpersError, match=f"{name}.*{message}"):
        read(name, content)


def test_wrapped_prose_is_read_by_paragraph(read, practice):
    paragraphs = [" ".join(practice.train[n : n + 3]["text"]) for n in range(0, 36, 3)]
    wrapped = "\n\n".join(textwrap.fill(paragraph, 70) for paragraph in paragraphs)
    assert read("book.txt", wrapped) == paragraphs
    assert read("book.txt", wrapped, unit="line") == [x for x in wrapped.split("\n") if x]
    assert read("book.txt", wrapped, unit="file") == [wrapped]


def test_gutenbergs_wrapper_is_dropped(read):
    book = (
        "The Project Gutenberg eBook\n\n*** START OF THE PROJECT GUTENBERG EBOOK LONGA\nTITOLO ***"
        "\n\nProduced by volunteers\n\nUnua _linio_\n  kaj dua.\n\n\nFino.\n\n"
        "End of the Project Gutenberg EBook\n\n*** END OF THE PROJECT GUTENBERG EBOOK ***\nLicence"
    )
    assert read("book.txt", book) == ["Unua linio kaj dua.", "Fino."]


@pytest.mark.parametrize("unit", ["line", "paragraph", "file"])
@pytest.mark.parametrize(("word", "glue"), [("ĝardeno ", " "), ("日本語", "")])
def test_one_enormous_line_is_cut_without_loss(read, word, glue, unit):
    documents = read("a.txt", word * 60_000, unit=unit)
    assert max(map(len, documents)) <= LONGEST_DOCUMENT
    assert glue.join(documents) == (word * 60_000).strip()


@given(st.lists(st.text("ab .\nŝ", max_size=40)), st.integers(1, 900))
def test_cutting_loses_nothing_but_white_space(parts, repeats):
    pieces = list(cut_to_size(part * repeats for part in parts))
    assert "".join("".join(pieces).split()) == "".join("".join(p * repeats for p in parts).split())
    assert all(0 < len(piece) <= LONGEST_DOCUMENT for piece in pieces)


def test_folders_and_globs(tmp_path):
    shelf = tmp_path / "miaj libroj [2026]"
    for name in ("b.TXT", "a/c.jsonl", "cover.png", "._b.TXT", ".ipynb_checkpoints/b.txt"):
        (shelf / name).parent.mkdir(parents=True, exist_ok=True)
        (shelf / name).touch()
    assert find_files(str(shelf)) == [shelf / "a/c.jsonl", shelf / "b.TXT"]
    assert find_files(f"{shelf}/**/*.jsonl") == [shelf / "a/c.jsonl"]
    assert find_files(f"{shelf}/missing.txt") == []
