import bz2
import gzip
import json
import lzma
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbhelpers.corpus.files import Reading, read_documents
from nbhelpers.corpus.text import LONGEST_DOCUMENT, cut_to_size
from nbhelpers.errors import NbhelpersError

DOCUMENTS = ["Ŝi legas en la ĝardeno.", 'Li diris: "jes, certe"; kaj foriris.', "日本語 🙂"]
TEXT = "\n".join(DOCUMENTS) + "\n"
JSONL = "".join(json.dumps({"id": "a1", "text": text}) + "\n" for text in DOCUMENTS)


def table(delimiter, header="id,text"):
    quoted = ['"{}"'.format(text.replace('"', '""')) for text in DOCUMENTS]
    rows = [f"{number}{delimiter}{text}" for number, text in enumerate(quoted)]
    return "\n".join([header.replace(",", delimiter), *rows]) + "\n"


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
    "array.json": json.dumps([{"id": 1, "text": text} for text in DOCUMENTS], indent=2),
    "strings.json": json.dumps(DOCUMENTS),
    "wrapped.json": json.dumps({"version": "1", "data": [{"text": t} for t in DOCUMENTS]}),
    "commas.tsv": table(","),
    "no-header.csv": table(",").partition("\n")[2],
    "joined.csv": table(",").replace("\n1,", "\nid,text\n1,"),
    "title.tsv": "Report\t\n\nMade today\t\n" + table("\t"),
    "excel.csv": "sep=|\n" + table("|"),
    "bare.tsv": "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(DOCUMENTS)),
    "coloured.txt": "".join(f"\x1b[1;31m{text}\x1b[0m\x07\n" for text in DOCUMENTS),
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
        ("a.json", '[{"text": "a"},\n', "line 2: this is not JSON"),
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


@pytest.mark.parametrize(
    ("key", "word"), [("messages", "content"), ("conversations", "value"), ("chat", "text")]
)
def test_a_chat_is_its_messages(read, key, word):
    def chat(number):
        turns = [{"role": "user", word: f"Kiu estas {number}?"}, {"role": "bot", word: "Mi."}]
        return json.dumps({"id": f"conv-{number}", key: turns})

    documents = read("chat.jsonl", "\n".join(map(chat, range(3))))
    assert documents == [f"Kiu estas {number}?\nMi." for number in range(3)]


def test_addresses_and_ids_are_never_taken_for_text(read):
    rows = [{"link": f"https://a.example/{n}", "key": f"k-{n}"} for n in range(3)]
    with pytest.raises(NbhelpersError, match=r"no column that clearly holds text.*'link', 'key'"):
        read("a.json", json.dumps(rows))
    nested = [row | {"page": {"body": text}} for row, text in zip(rows, DOCUMENTS, strict=True)]
    assert read("a.json", json.dumps(nested)) == DOCUMENTS


def test_a_file_of_questions_does_not_pass_for_its_titles(read):
    article = {"title": "Oslo", "paragraphs": [{"context": DOCUMENTS[0], "qas": []}]}
    with pytest.raises(NbhelpersError, match="'title', 'paragraphs'"):
        read("squad.json", json.dumps({"data": [article]}))


@pytest.mark.parametrize(
    "cells",
    [
        ['"Mi iras hejmen.', "Estas malfrue.", 'Adiaŭ," li diris.', "Fino."],
        ['"Saluton," ŝi diris.', "Bone."],
        ['Ĝi longas 5" ekzakte.', '"Tute" ne.'],
    ],
)
def test_quotes_in_a_tsv_are_text(read, cells):
    rows = "".join(f"{number}\t{cell}\n" for number, cell in enumerate(cells))
    assert read("a.tsv", "id\ttext\n" + rows) == cells


def test_a_first_row_that_could_be_a_header_is_asked_about(read):
    with pytest.raises(NbhelpersError, match="may be a header"):
        read("a.csv", "hundo\nkato\nĉevalo\n")
    assert read("a.csv", "hundo\nkato\n", column="1") == ["hundo", "kato"]
    assert read("a.csv", "hundo\nkato\n", column="hundo") == ["kato"]


def test_markup_is_read_only_as_it_is_and_on_request(read):
    with pytest.raises(NbhelpersError, match=r"markup.*--unit file"):
        read("a.html", "<p>Saluton</p>")
    assert read("a.html", "<p>Saluton</p>", unit="file") == ["<p>Saluton</p>"]
