import json
import random

import pytest
from sklearn.metrics import f1_score
from support import card_example, largest_difference, stopping_at
from transformers import pipeline

from nbhelpers.classifying.reading import Example, read_labelled
from nbhelpers.classifying.scoring import score_labels
from nbhelpers.cli import main
from nbhelpers.errors import NbhelpersError
from nbhelpers.qa import practice as questions
from nbhelpers.training.held_out import hold_out
from nbhelpers.using import compare, evaluate, finetune, predict

ROWS = [("Ŝi legas la libron hodiaŭ.", "home"), ("La hundo kuras, kaj bojas.", "out")] * 2


@pytest.fixture
def topics(practice, tmp_path):
    rng, rows = random.Random(0), []
    for text in dict.fromkeys(text[:30] for text in practice.train[:400]["text"]):
        label = rng.choice(["hundo", "kato"])
        rows.append({"id": len(rows), "body": f"La {label}. {text} {label}", "animal": label})
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    return tmp_path / "a.jsonl"


@pytest.mark.parametrize("objective", ["mlm", "clm", "plm"])
def test_a_classifier_learns_and_agrees_with_the_stock_pipeline(trained, topics, objective):
    run = finetune("classes", trained(objective), topics, steps=80)
    assert (
        run.metrics["scores"].keys() == run.metrics["baseline"].keys() == {"accuracy", "macro F1"}
    )
    assert min(run.score, run.metrics["baseline"]["accuracy"]) > 0.9
    assert "TF-IDF" in str(run)
    assert card_example(run).strip() in ("hundo", "kato")
    texts = ["La kato. Jes kato", "La hundo. " * 50]
    theirs = pipeline("text-classification", str(run.model_folder))(texts, truncation=True)
    short, long, empty = predict(run, *texts, " ")
    for ours, stock in zip((short, long), theirs, strict=True):
        assert ours["probabilities"][stock["label"]] == pytest.approx(stock["score"], abs=0.02)
    assert ("note" in short, "note" in long, "problem" in empty) == (False, True, True)
    assert evaluate(run, test=topics)[0]["scores"]["accuracy"] > 0.9


def test_the_same_command_resumes(trained, topics, tmp_path, capsys):
    start = ["--from", str(trained("mlm").folder), "--train", str(topics)]
    command = ["finetune", "classes", *start, "--steps", "6", "--set", "embedding_rate", "0"]
    assert main([*command, "--output", str(tmp_path / "whole")]) == 0
    with stopping_at(3):
        assert main([*command, "--output", str(tmp_path / "run")]) == 130
        raise KeyboardInterrupt
    assert main([*command, "--output", str(tmp_path / "run")]) == 0
    assert "Resuming from step 3 " in capsys.readouterr().out
    assert largest_difference(tmp_path / "whole", tmp_path / "run") == 0
    assert "macro F1" in str(compare(tmp_path / "run"))


def test_names_are_learned_scored_and_found_in_running_text(trained, tmp_path):
    rng = random.Random(0)

    def sentence():
        words = [f"{w} O" for w in rng.choices(["la", "kato", "vidas", "kaj", "domo"], k=5)]
        words.insert(rng.randrange(5), "Anna B-PER\nBerg I-PER")
        return "\n".join(words)

    (file := tmp_path / "names.txt").write_text("\n\n".join(sentence() for _ in range(99)), "utf-8")
    run = finetune("tags", trained("mlm"), file, steps=60)
    assert list(run.metrics["scores"]) == list(run.metrics["baseline"]) == ["span F1", "accuracy"]
    assert evaluate(run, test=file)[0]["scores"]["span F1"] == 1
    [found] = predict(run, "la kato  vidas Anna Berg kaj")
    assert found["spans"] == [{"text": "Anna Berg", "tag": "PER", "start": 15, "end": 24}]


def test_a_reader_holds_out_whole_passages_and_answers():
    asked = questions.questions(20)
    run = finetune("answers", questions.tiny_model(), asked, steps=5)
    assert run.metrics["scores"].keys() == run.metrics["baseline"].keys() == {"exact match", "F1"}
    assert card_example(run)
    assert "--context" in predict(run, "Who?")[0]["problem"]
    [found] = predict(run, "Who eats?", context="The fox eats berries. " * 200)
    assert found["answer"] in "The fox eats berries. " * 200


@pytest.mark.parametrize(
    ("name", "header", "row", "options"),
    [
        ("a.csv", "text,label", '"{0}",{1}', {}),
        ("a.csv", "\ufeffID;Kind;Sentence", "{2};{1} ;{0}", {}),
        ("a.tsv", "", "{1}\t{0}", {}),
        ("a.tsv", "a\tb\tc", "{0}\t{1}\t{1}x", {"label": "b", "column": "a"}),
        ("a.jsonl", "", '{{"body": "{0}", "category": "{1}", "n": {2}}}', {}),
    ],
)
def test_labels_are_found_in_each_layout(tmp_path, name, header, row, options):
    lines = [header, *(row.format(*each, n) for n, each in enumerate(ROWS))]
    (tmp_path / name).write_bytes("\r\n".join(filter(None, lines)).encode())
    assert read_labelled(tmp_path / name, **options) == [Example(*each) for each in ROWS]


def test_spellings_of_a_label_are_one_and_rows_with_none_are_counted(tmp_path, capsys):
    (file := tmp_path / "a.csv").write_text(
        "text,label\na,Up.\nb,up\nc,up\nd,\ne,1.0\nf,1", "utf-8"
    )
    assert [each.label for each in read_labelled(file)] == ["up", "up", "up", "1", "1"]
    assert "a text or a label: 1." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a b", "x": 1, "y": 1}\n{"text": "b c", "x": 2, "y": 2}\n' * 2, "--label NAME"),
        ('{"text": "a b", "label": [1, 2]}\n' * 2, "only one label"),
    ],
)
def test_unclear_labels_are_refused(tmp_path, content, message):
    (tmp_path / "a.jsonl").write_text(content, "utf-8")
    with pytest.raises(NbhelpersError, match=message):
        read_labelled(tmp_path / "a.jsonl")


def test_a_held_out_fifth_has_every_label_and_ignores_the_order_of_rows():
    rows = [Example(f"text {n % 110}", "rare" if n % 110 < 10 else "common") for n in range(200)]
    train, test = hold_out(rows, lambda row: row.text, lambda row: row.label)
    assert sorted(train + test) == sorted(rows)
    assert not set(train) & set(test)
    assert [[row.label for row in set(test)].count(x) for x in ("rare", "common")] == [2, 20]
    assert set(hold_out(rows[::-1], lambda row: row.text, lambda row: row.label)[1]) == set(test)


@pytest.mark.parametrize("seed", range(5))
def test_macro_f1_is_scikit_learns(seed):
    rng = random.Random(seed)
    true, guessed = rng.choices("abc", k=12), rng.choices("bcd", k=12)
    assert score_labels(true, guessed)["macro F1"].value == pytest.approx(
        f1_score(true, guessed, average="macro")
    )
