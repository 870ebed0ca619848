import io
import json
import sys
import zipfile
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoModelForMaskedLM, pipeline

from nbhelpers.cli import main
from nbhelpers.evaluation.loaded import load
from nbhelpers.using import download, predict

LONG = "La hundo vidas la katon. " * 40
PIECES = st.sampled_from(["<mask>", "___", " ", "\n", "<s>", "<|endoftext|>", "\udc80", LONG])


@pytest.mark.parametrize("objective", ["mlm", "clm", "plm"])
def test_any_text_gets_an_answer_or_one_sentence(trained, objective):
    model = load(trained(objective))

    @settings(max_examples=25)
    @given(st.lists(PIECES | st.text(max_size=8), max_size=5).map("".join))
    def check(text):
        [found] = predict(model, text, tokens=3)
        has_gap = "<mask>" in text or "___" in text
        assert ("answer" in found) is (objective == "clm" or has_gap)
        assert ("answer" in found) != ("problem" in found)

    check()


def test_a_gap_gets_the_stock_pipelines_guesses(trained):
    run, text = trained("mlm"), "La hundo <mask> la katon."
    theirs = pipeline("fill-mask", str(run.model_folder))(text)[0]
    [ours] = predict(run, text.replace("<mask>", "___"))
    assert ours["answer"] == theirs["sequence"]
    assert ours["guesses"][0][0] == (
        theirs["token_str"].strip(),
        pytest.approx(theirs["score"], 1e-3),
    )


@pytest.mark.parametrize("objective", ["mlm", "plm"])
def test_gaps_beyond_the_context_are_filled_and_the_rest_is_kept(trained, objective):
    [found] = predict(trained(objective), f"[MASK] hundo. {LONG}La <mask> <mask>.")
    assert len(found["guesses"]) == 3
    assert LONG in found["answer"]
    assert "mask" not in found["answer"].lower()


def test_with_no_text_each_line_of_the_input_is_one(trained, monkeypatch, capsys):
    folder = str(trained("clm").folder)
    monkeypatch.setattr(sys, "stdin", io.StringIO("La hundo\r\n\n"))
    capsys.readouterr()
    assert main(["predict", folder, "--json", "--seed", "0"]) == 0
    first, second = json.loads(capsys.readouterr().out)
    assert first["answer"].startswith("La hundo ")
    assert second["text"] == ""
    assert len({predict(folder, "La")[0]["answer"] for _ in range(3)}) > 1


def test_a_model_is_zipped_and_offered(trained, tmp_path, monkeypatch):
    run, asked = trained("mlm"), []
    monkeypatch.chdir(tmp_path)
    link = download(run)._repr_html_()
    [archive] = tmp_path.glob("*.zip")
    assert f'href="{archive.name}"' in link
    zipfile.ZipFile(archive).extractall()
    assert AutoModelForMaskedLM.from_pretrained(archive.stem).config.hidden_size == 64
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "google.colab.files", SimpleNamespace(download=asked.append))
    download(run.folder)
    assert asked == [archive.name]
