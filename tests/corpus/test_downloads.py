import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nbhelpers.corpus.downloads import PinnedFile, fetch, pinned_files
from nbhelpers.errors import NbhelpersError, OfflineError

BODY = "Ŝi legas.\n".encode() * 20_000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        behaviour = self.server.behaviour
        self.send_response(behaviour if isinstance(behaviour, int) else 200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write({"cut": BODY[:100_000], "altered": BODY[::-1]}.get(behaviour, BODY))

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.behaviour, server.requests = "whole", 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("NBHELPERS_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("NBHELPERS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def book(server, cache):
    url = f"http://127.0.0.1:{server.server_port}/book.txt"
    return PinnedFile("shelf/book.txt", "train", hashlib.sha256(BODY).hexdigest(), url, "", "")


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once(book, server):
    assert fetch(book).read_bytes() == fetch(book).read_bytes() == BODY
    assert server.requests == 1


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [("altered", "SHA-256"), ("cut", "was cut"), (429, "429.*wait"), (404, "HTTP 404")],
)
def test_a_failure_is_explained_and_leaves_nothing_behind(book, server, cache, behaviour, message):
    server.behaviour = behaviour
    with pytest.raises(NbhelpersError, match=f"shelf/book.txt.*{message}") as caught:
        fetch(book)
    assert not isinstance(caught.value, OfflineError)  # which would allow the practice corpus
    assert files_in(cache) == []

    server.behaviour = "whole"
    assert fetch(book).read_bytes() == BODY


def test_no_connection_says_how_to_work_offline(book, cache, closed_port):
    with pytest.raises(OfflineError, match=r"no connection.*NBHELPERS_DATA"):
        fetch(replace(book, url=f"http://127.0.0.1:{closed_port}/book.txt"))
    assert files_in(cache) == []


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
