import functools
import os
import socket
import threading
import time
from contextlib import contextmanager

import pytest
from flaky_server import FlakyServer
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from support import tiny_settings

from nbhelpers.blocks import pack_corpus
from nbhelpers.corpus import load_corpus
from nbhelpers.corpus.files import Reading, read_documents
from nbhelpers.errors import OfflineError
from nbhelpers.system.model_files import model_folder
from nbhelpers.tokenizer import train_tokenizer

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NBHELPERS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("NBHELPERS_PRESET", raising=False)
        yield


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.setenv("NBHELPERS_RUNS", str(tmp_path / "runs"))
    return tmp_path / "runs"


@pytest.fixture(scope="session")
def practice():
    return load_corpus("practice")


@pytest.fixture(scope="session")
def tokenizer(practice):
    return train_tokenizer(practice.train, tiny_settings())


@pytest.fixture(scope="session")
def data(practice, tokenizer):
    return pack_corpus(practice, tokenizer, tiny_settings().block_size)


@pytest.fixture(scope="session")
def esperanto():
    with required_or_skipped():
        return load_corpus("esperanto")


@pytest.fixture
def offline(monkeypatch, tmp_path, closed_port):
    """No data on disk, and every request goes to a loopback port that refuses it."""
    for name in ("NBHELPERS_DATA", "NBHELPERS_REQUIRE_DATA", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NBHELPERS_CACHE", str(tmp_path / "empty-cache"))
    for name in ("https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{closed_port}")


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each sleep, which are not really spent."""
    monkeypatch.setattr(time, "sleep", (asked := []).append)
    return asked


@pytest.fixture
def server(monkeypatch, waits):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with FlakyServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:  # bound but not listening, so nothing else can take it
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture(scope="session")
def packed(practice):
    """The practice corpus, packed with an objective's own kind of tokenizer."""

    @functools.cache
    def for_objective(objective):
        settings = tiny_settings(objective)
        return pack_corpus(practice, train_tokenizer(practice.train, settings), settings.block_size)

    return for_objective


@pytest.fixture(scope="session")
def hub():
    """The folder of a Hub model."""

    def fetch(name, weights=True):
        with required_or_skipped():
            return model_folder(name, weights)

    return fetch


@contextmanager
def required_or_skipped():
    try:
        yield
    except OfflineError as error:
        if os.environ.get("NBHELPERS_REQUIRE_DATA"):
            raise
        pytest.skip(str(error))


@pytest.fixture
def read(tmp_path):
    """The documents of a file with this name and content."""

    def read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents(path, Reading(**options)))

    return read
