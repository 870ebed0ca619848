"""The Hub's real client, against a local stand-in that has only the pinned commit."""

import json

import datasets
import pytest
from huggingface_hub import constants

from nbhelpers.corpus.sources import DEFAULT_CORPORA
from nbhelpers.errors import NbhelpersError, OfflineError
from nbhelpers.system import hub
from nbhelpers.system.hub import SMALL_ENCODER
from nbhelpers.system.model_files import local_model, model_folder

FILES = {"config.json": b"{}", "model.safetensors": b"weights"}


@pytest.fixture
def point_at(tmp_path, monkeypatch):
    monkeypatch.delenv("NBHELPERS_DATA", raising=False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)

    def point_at(url):
        hub.download_model.cache_clear()
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(datasets.config, "HF_ENDPOINT", url)

    yield point_at
    hub.download_model.cache_clear()


@pytest.fixture
def stand_in(server, point_at):
    commit = server.commit = hub.MODEL_REVISIONS[SMALL_ENCODER]
    info = {"id": SMALL_ENCODER, "sha": commit, "siblings": [{"rfilename": n} for n in FILES]}
    tree = [{"type": "file", "path": n, "size": len(b), "oid": n} for n, b in FILES.items()]
    server.files = {
        f"/api/models/{SMALL_ENCODER}/revision/{commit}": json.dumps(info).encode(),
        f"/api/models/{SMALL_ENCODER}/tree/{commit}": json.dumps(tree).encode(),
        **{f"/{SMALL_ENCODER}/resolve/{commit}/{name}": body for name, body in FILES.items()},
    }
    point_at(server.url)
    return server


@pytest.mark.parametrize("healthy_requests", [0, 1, 2])
@pytest.mark.parametrize("fault", [429, 503, "dropped"])
def test_a_busy_hub_is_waited_out(stand_in, fault, healthy_requests):
    stand_in.script = [None] * healthy_requests + [fault] * 7
    folder = model_folder(SMALL_ENCODER)
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == FILES
    assert local_model(SMALL_ENCODER) == folder


@pytest.mark.parametrize("load", [model_folder, hub.load_data_set])
@pytest.mark.parametrize(("fault", "said"), [(429, "429"), (503, "503"), ("dropped", "was cut")])
def test_a_hub_that_stays_busy_is_not_taken_for_no_network(stand_in, load, fault, said):
    stand_in.script = [fault] * 1000
    with pytest.raises(NbhelpersError, match=said) as caught:
        load(SMALL_ENCODER)
    assert not isinstance(caught.value, OfflineError)


def test_with_no_network_only_a_copy_will_do(stand_in, point_at, closed_port, waits):
    folder = model_folder(SMALL_ENCODER)
    point_at(f"http://127.0.0.1:{closed_port}")
    assert model_folder(SMALL_ENCODER) == folder
    waits.clear()
    with pytest.raises(OfflineError, match="no connection"):
        model_folder("some/model")
    assert sum(waits) < 5


def test_the_default_data_sets_are_asked_for_at_their_commits(monkeypatch):
    monkeypatch.setattr(datasets, "load_dataset", lambda *_, revision: revision)
    for _, large in DEFAULT_CORPORA.values():
        assert len(hub.load_data_set(large.partition(":")[0])) == 40
