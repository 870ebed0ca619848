import json
import math

import numpy as np
import pytest
import torch
from support import tiny_settings
from transformers import AutoModelForCausalLM, AutoTokenizer

from nbhelpers.cli import main
from nbhelpers.corpus import load_corpus, texts
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation.intervals import bootstrap
from nbhelpers.evaluation.loaded import load
from nbhelpers.evaluation.pairs import read_pairs, sentence_scores
from nbhelpers.training import prepare, train
from nbhelpers.using import evaluate

LINES = ["La hundo dormas.", "Ŝi legas <mask> en 日本.", "La kato vidas la birdon. " * 20 + "Fino."]
PAIRS = [("La hundo dormas.", "Hundo la dormas."), ('Ŝi diris: "jes", kaj iris.', "Iris kaj ŝi.")]


@pytest.fixture
def text_file(tmp_path):
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"text": x}) for x in LINES), "utf-8")
    return tmp_path / "a.jsonl"


@torch.no_grad()
def plain_loop(folder, lines, context):
    model = AutoModelForCausalLM.from_pretrained(folder)
    tokenizer, nats, count = AutoTokenizer.from_pretrained(folder), 0.0, 0
    for line in lines:
        ids = torch.tensor([tokenizer.eos_token_id, *tokenizer(line, verbose=False).input_ids])
        for start in range(0, len(ids) - 1, context):
            row = ids[start : start + context + 1]
            logits = model(row[None, :-1]).logits[0]
            nats += torch.nn.functional.cross_entropy(logits, row[1:], reduction="sum").item()
        count += len(ids) - 1
    return nats / count, nats / math.log(2) / sum(len(line.encode()) for line in lines)


def test_a_causal_model_scores_as_in_a_plain_loop(trained, text_file, capsys):
    folder = trained("clm").model_folder
    capsys.readouterr()
    assert main(["evaluate", str(folder), "--corpus", str(text_file), "--json"]) == 0
    [found] = json.loads(capsys.readouterr().out)
    expected = plain_loop(folder, LINES, 32)
    assert (found["loss"], found["bits_per_byte"]) == pytest.approx(expected, rel=1e-5)
    low, high = found["intervals"]["bits_per_byte"]
    assert low < found["bits_per_byte"] < high
    assert 0 < found["whole_words"] < 1 < found["bytes_per_token"]


@pytest.mark.slow
def test_so_does_distilgpt2(hub, text_file):
    [found] = evaluate("distilbert/distilgpt2", corpus=text_file)
    expected = plain_loop(hub("distilbert/distilgpt2"), LINES, 1024)
    assert (found["loss"], found["bits_per_byte"]) == pytest.approx(expected, rel=1e-2)


@pytest.mark.parametrize("framework", ["torch", "tensorflow"])
def test_the_report_gives_the_same_bits(packed, practice, framework):
    run = train(packed("clm"), tiny_settings("clm", framework=framework, validation_tokens=10**6))
    [found] = evaluate(run, corpus="practice")
    assert found["bits_per_byte"] == pytest.approx(run.metrics["bits_per_byte"], rel=1e-4)


def test_losses_that_do_not_compare_are_kept_apart(trained, practice):
    runs = [trained(objective) for objective in ("mlm", "clm", "plm", "mlm")]
    found = evaluate(*runs, corpus=practice)
    assert [each["loss_group"] for each in found] == [1, 2, 3, 1]
    assert ["bits_per_byte" in each for each in found] == [False, True, False, False]
    assert "only within a group" in str(found)
    assert "xz" in str(found)
    for run, each in zip(runs, found, strict=True):
        assert each["loss"] == pytest.approx(run.metrics["validation_loss"], rel=0.15)


@pytest.mark.parametrize("objective", ["mlm", "clm", "plm"])
def test_a_sentence_scores_the_same_in_any_company(trained, practice, objective):
    loaded = load(trained(objective))
    sentences = [
        text[: 9 + 3 * n] for n, text in zip(range(9), texts(practice.train), strict=False)
    ]
    alone = [sentence_scores(loaded, [each])[0] for each in sentences]
    np.testing.assert_allclose(sentence_scores(loaded, sentences), alone, rtol=1e-4)
    probes = {"order": PAIRS[:1], "reversed": [PAIRS[0][::-1]]}
    assert evaluate(loaded, pairs=probes)[0]["pairs"] == {"order": 1, "reversed": 0}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.jsonl",
            "\n".join(json.dumps({"sentence_bad": b, "sentence_good": a}) for a, b in PAIRS),
        ),
        ("a.tsv", "\ufeffWrong\tRight\r\n" + "".join(f"{b}\t{a}\r\n" for a, b in PAIRS)),
        ("a.tsv", "".join(f"{a}\t{b}\n" for a, b in PAIRS)),
    ],
)
def test_pairs_are_read_in_each_layout(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_pairs(tmp_path / name) == PAIRS


def test_a_model_of_ones_own_is_scored_through_its_run(packed, text_file):
    data = packed("clm")
    size = len(data.tokenizer)
    model = torch.nn.Sequential(torch.nn.Embedding(size, 8), torch.nn.Linear(8, size))
    run = train(data, tiny_settings("clm"), model=model)
    assert evaluate(run, corpus=data.corpus)[0]["loss"] == pytest.approx(
        run.metrics["validation_loss"], rel=0.05
    )
    with pytest.raises(NbhelpersError, match="Give its run"):
        evaluate(run.model, corpus=text_file)


def test_text_that_was_trained_on_is_pointed_out(practice, tmp_path):
    (book := tmp_path / "book.txt").write_text("\n".join(practice.train[:500]["text"]), "utf-8")
    run = train(*prepare(load_corpus(book), tiny_settings()))
    assert "was trained on this text" in str(evaluate(run, corpus=book))
    assert "was trained on this text" not in str(evaluate(run, corpus="practice"))


def test_an_interval_is_as_wide_as_theory_says():
    tallies = np.column_stack([np.arange(400) % 2, np.ones(400)])
    figure = bootstrap(tallies, lambda sums: {"share": sums[0] / sums[1]})["share"]
    assert figure == pytest.approx((0.5, 0.5 - 0.049, 0.5 + 0.049), abs=0.006)


def test_a_question_that_does_not_suit_the_model_is_refused(trained, text_file):
    for options, message in [({}, "one of --corpus"), ({"test": text_file}, "fine-tuned model")]:
        with pytest.raises(NbhelpersError, match=message):
            evaluate(trained("mlm").folder, **options)
