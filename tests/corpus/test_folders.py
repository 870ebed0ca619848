import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import prose, tiny_arguments

from nbhelpers.cli import main
from nbhelpers.corpus import load_corpus, sources
from nbhelpers.corpus.finding import find_files
from nbhelpers.errors import NbhelpersError

TEXT = "\n".join(prose(500))


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(TEXT, "utf-8")
    return folder


def test_folders_and_globs(tmp_path):
    names = ("b.TXT", "a/c.jsonl", "cover.png", "._b.TXT", ".ipynb_checkpoints/b.txt")
    shelf = fill(tmp_path / "miaj libroj [2026]", *names)
    assert find_files(str(shelf)).files == [shelf / "a/c.jsonl", shelf / "b.TXT"]
    assert find_files(f"{shelf}/**/*.jsonl").files == [shelf / "a/c.jsonl"]
    assert find_files(f"{shelf}/missing.txt").files == []


def test_what_was_read_and_what_was_not_is_said(tmp_path):
    shelf = fill(tmp_path / "shelf", "a.txt", "b.py", "c.rst", "d.html", "e.srt", "f.pdf")
    (shelf / "linked").symlink_to(fill(tmp_path / "elsewhere", "g.txt"))
    read, *skipped = load_corpus(shelf).notes[:4]
    assert read == "Read a.txt, b.py, c.rst."
    named = [note.partition(":")[0] for note in skipped]
    assert named == ["Skipped d.html, e.srt", "Skipped f.pdf", "Skipped linked"]


@pytest.mark.parametrize("corpus", ["texts", "texts/**/*"])
def test_a_run_inside_its_corpus_is_not_read_the_second_time(tmp_path, capsys, corpus):
    fill(tmp_path / "texts", "a.txt")
    arguments = [*tiny_arguments("mlm", tmp_path / "texts/run"), "--corpus", str(tmp_path / corpus)]
    assert [main(arguments), main(arguments)] == [0, 0]
    said = capsys.readouterr().out
    assert "Skipped run: a run" in said
    assert "already finished" in said


def test_a_name_that_is_not_utf8_is_read_and_shown(tmp_path):
    shelf = fill(tmp_path / os.fsdecode(b"\xe9t\xe9"), os.fsdecode(b"caf\xe9.txt"))
    assert main([*tiny_arguments("mlm", tmp_path / "run"), "--corpus", str(shelf)]) == 0
    assert r"caf\udce9.txt" in repr(load_corpus(shelf))


@pytest.mark.parametrize("name", ["a.txt.gz", "a.txt.zst", "a.parquet"])
def test_the_limit_is_on_what_a_file_unpacks_to(tmp_path, monkeypatch, name):
    monkeypatch.setattr(sources, "LARGEST_CORPUS", 5e7)
    monkeypatch.delattr(sources, "read_documents")
    line = "la hundo " * 1000
    if name == "a.parquet":
        pq.write_table(pa.table({"text": [line] * 10_000}), tmp_path / name)
    else:
        with pa.output_stream(tmp_path / name) as file:
            file.write(line.encode() * 10_000)
    with pytest.raises(NbhelpersError, match="unpacked, and the limit is"):
        load_corpus(tmp_path / name)


PEAK = """
import sys, tracemalloc, pyarrow
from nbhelpers.corpus.files import Path, Reading, read_documents
tracemalloc.start()
count = sum(map(len, read_documents(Path(sys.argv[1]), Reading())))
print(count, tracemalloc.get_traced_memory()[1] + pyarrow.default_memory_pool().max_memory())
"""


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet", "a.txt"])
def test_long_rows_are_not_held_by_the_hundred(tmp_path, name):
    rows, path = [f"{number} " + "vorto " * 170_000 for number in range(120)], tmp_path / name
    if name == "a.parquet":
        pq.write_table(pa.table({"text": rows}), path, write_batch_size=1)
    else:
        lines = [f'{{"text": "{row}"}}' for row in rows] if name == "a.jsonl" else ["text", *rows]
        path.write_text("\n".join(lines), "utf-8")
    count, peak = map(int, subprocess.check_output([sys.executable, "-c", PEAK, path]).split())
    assert count > 120e6
    assert peak < 50e6
