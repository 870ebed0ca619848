"""PyTorch is told that it has a GPU. There is none, so whatever goes to it fails."""

import pytest
import torch
from support import tiny_settings

from nbhelpers.errors import NbhelpersError
from nbhelpers.qa import practice
from nbhelpers.qa.reader import Reader, train_reader
from nbhelpers.system import torch_hardware
from nbhelpers.tagging.reading import Sentence
from nbhelpers.tagging.tagger import Tagger, train_tagger
from nbhelpers.training import train
from nbhelpers.views.questioning import try_out


@pytest.fixture
def card(monkeypatch):
    def fit(name, capability):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "compute_120"])
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: name)

    torch_hardware._gpu_is_supported.cache_clear()
    yield fit
    torch_hardware._gpu_is_supported.cache_clear()


def test_a_gpu_that_is_too_old_gives_the_cpu_and_one_sentence(card, capsys):
    card("GTX 1060", (6, 1))
    assert [torch_hardware.chosen_device() for _ in range(2)] == ["cpu", "cpu"]
    [sentence] = capsys.readouterr().err.splitlines()
    assert "The CPU is used, since your GTX 1060 is too old" in sentence
    with pytest.raises(NbhelpersError, match="too old"):
        torch_hardware.chosen_device("cuda")


@pytest.mark.parametrize("capability", [(7, 5), (8, 6), (13, 0)])
def test_a_gpu_that_is_new_enough_is_used(card, capability):
    card("A card", capability)
    assert torch_hardware.chosen_device() == "cuda"


def test_the_cpu_is_used_when_it_is_asked_for(data, monkeypatch):
    monkeypatch.setattr(torch_hardware, "best_device", lambda: "meta")  # which can compute nothing
    run = train(data, tiny_settings())
    assert "La suno" in try_out(run, data.corpus, "cpu")[0]["text"]
    sentences = [Sentence.of([word], ["NOUN"]) for word in ("hundo", "kato")]
    tagger = train_tagger(run.folder, sentences[:1], sentences[1:], steps=1, device="cpu")
    assert Tagger.load(tagger.folder, "cpu")(sentences) == [["NOUN"], ["NOUN"]]
    questions = practice.questions(2)
    reader = train_reader(run.folder, questions[:4], questions[4:], steps=1, device="cpu")
    assert Reader.load(reader.folder, device="cpu").answer("Kiu?", "Li").text
    assert Reader.load(reader.folder).model.device.type == "meta"
