import hashlib
import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from nbhelpers.corpus.downloads import PinnedFile, fetch, pinned_files
from nbhelpers.errors import NbhelpersError, OfflineError
from nbhelpers.system.network import ATTEMPTS

BODY = "Ŝi legas.\n".encode() * 20_000


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("NBHELPERS_DATA", raising=False)
    monkeypatch.setenv("NBHELPERS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def book(server, cache):
    server.files["/book.txt"] = BODY
    url = f"{server.url}/book.txt"
    return PinnedFile("shelf/book.txt", "train", hashlib.sha256(BODY).hexdigest(), url, "", "")


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once(book, server):
    assert fetch(book).read_bytes() == fetch(book).read_bytes() == BODY
    assert server.requests == 1


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        ("altered", "SHA-256"),
        ("cut", "was cut"),
        (429, "Too many requests"),
        (404, "404"),
        ("dropped", "was cut"),
        (503, "HTTP 503"),
    ],
)
def test_a_failure_is_explained_and_leaves_nothing_behind(book, server, cache, behaviour, message):
    server.script = [behaviour] * ATTEMPTS
    with pytest.raises(NbhelpersError, match=f"shelf/book.txt.*{message}") as caught:
        fetch(book)
    assert not isinstance(caught.value, OfflineError)  # which would allow the practice corpus
    assert files_in(cache) == []

    server.script = []
    assert fetch(book).read_bytes() == BODY


@pytest.mark.parametrize("fault", [429, 500, 503, "dropped", "cut"])
def test_a_passing_fault_is_waited_out(book, server, waits, capsys, fault):
    server.script = [fault] * 4
    assert fetch(book).read_bytes() == BODY
    assert len(waits) == 4
    assert waits[3] > 2 * waits[0]
    assert "Trying again in" in capsys.readouterr().err


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(book, server, waits, as_date):
    server.script = [429]
    server.retry_after = formatdate(time.time() + 100, usegmt=True) if as_date else "100"
    assert fetch(book).read_bytes() == BODY
    assert 95 < waits[0] < 105


@pytest.mark.parametrize(("fault", "message"), [(404, "404"), (429, "asks for 3600 s")])
def test_what_waiting_cannot_mend_fails_at_once(book, server, waits, fault, message):
    server.script, server.retry_after = [fault], "3600"
    with pytest.raises(NbhelpersError, match=message):
        fetch(book)
    assert (server.requests, waits) == (1, [])


def test_no_connection_says_how_to_work_offline(book, cache, closed_port, waits):
    with pytest.raises(OfflineError, match=r"no connection.*NBHELPERS_DATA"):
        fetch(replace(book, url=f"http://127.0.0.1:{closed_port}/book.txt"))
    assert files_in(cache) == []
    assert sum(waits) < 5


def test_a_damaged_cache_is_mended(book):
    fetch(book).write_bytes(b"half")
    assert fetch(book).read_bytes() == BODY


def test_a_handed_out_folder_comes_first_and_is_verified(book, server, tmp_path, monkeypatch):
    copy = tmp_path / "handout" / book.file
    copy.parent.mkdir(parents=True)
    copy.write_bytes(BODY)
    monkeypatch.setenv("NBHELPERS_DATA", str(tmp_path / "handout"))
    assert (fetch(book), server.requests) == (copy, 0)

    copy.write_bytes(b"edited")
    with pytest.raises(NbhelpersError, match="SHA-256"):
        fetch(book)
    assert copy.read_bytes() == b"edited"


def test_a_misspelt_handout_folder_is_reported(book, tmp_path, monkeypatch):
    monkeypatch.setenv("NBHELPERS_DATA", str(tmp_path / "nowhere"))
    with pytest.raises(NbhelpersError, match="not a folder"):
        fetch(book)


@pytest.mark.parametrize("pinned", pinned_files(), ids=lambda pinned: pinned.file)
def test_every_file_is_pinned_to_a_commit_and_credited(pinned):
    assert any(len(part) == 40 for part in pinned.url.split("/"))
    assert len(pinned.sha256) == 64
    assert pinned.credit
    assert pinned.licence
