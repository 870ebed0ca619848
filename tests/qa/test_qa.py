import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from support import tiny_settings

from nbhelpers.errors import NbhelpersError
from nbhelpers.pretrained import auto_tokenizer
from nbhelpers.qa import materials, practice
from nbhelpers.qa.features import build_windows
from nbhelpers.qa.reader import Reader, best_span, train_reader
from nbhelpers.qa.squad import Question, read_squad, squad_scores
from nbhelpers.system.hub import TRAINED_READER
from nbhelpers.system.storage import read_json, write_json
from nbhelpers.tokenizer import train_tokenizer
from nbhelpers.tokenizer.encoding import Encoder
from nbhelpers.tokenizer.toy import toy_bert_tokenizers


@pytest.fixture(scope="module", params=["wordpiece", "mlm", "plm"])
def family(request, packed):
    return (
        toy_bert_tokenizers()[0]
        if request.param == "wordpiece"
        else packed(request.param).tokenizer
    )


def check_windows(tokenizer, questions, max_length, stride):
    """Return how many questions have a labelled window."""
    seen, labelled = [[] for _ in questions], set()
    for window in build_windows(tokenizer, questions, max_length, stride):
        question, ids = questions[window.question], window.inputs()["input_ids"]
        assert len(ids) <= max_length
        assert ids[window.cls] == tokenizer.cls_token_id
        context = ids[window.first :][: len(window.context_ids)].tolist()
        seen[window.question] += context[stride if seen[window.question] else 0 :]
        if window.label != (window.cls, window.cls):
            (start, end), (first, last) = question.answers[0], window.label
            covered = window.characters(first, last)
            assert covered[0] <= start < end <= covered[1]
            assert window.characters(first, first)[1] > start  # and no token more than that
            assert window.characters(last, last)[0] < end
            labelled.add(window.question)
    assert seen == Encoder(tokenizer, literal=True).ids([q.context for q in questions])
    return len(labelled)


pieces = st.sampled_from(
    ["dog", "ĝis", "s\u0302", "cafe\u0301", "日本", "🙂", "1,5", "[SEP]", "<cls>"]
)
gaps = st.sampled_from(["", " ", "  ", "\n", "\u00a0"])
prose = st.lists(st.tuples(gaps, pieces).map("".join), max_size=25).map("".join)


@given(prose, gaps, pieces, prose, st.integers(40, 64))
def test_labels_cover_answers_in_any_script(family, before, gap, answer, after, max_length):
    start = len(before + gap)
    question = Question(
        "1", " who ?", before + gap + answer + after, ((start, start + len(answer)),)
    )
    assert check_windows(family, [question], max_length, stride=16) == 1


def test_an_answer_across_an_edge_is_labelled_only_where_it_is_whole():
    tokenizer, context = toy_bert_tokenizers()[0], "the dog sees a big red bird in the garden"
    windows = build_windows(tokenizer, [Question("1", "what", context, ((15, 27),))], 10, 3)
    assert [window.label for window in windows] == [(0, 0), (4, 6), (0, 0)]


def test_xlnet_points_at_its_last_token_for_no_answer(packed):
    [window] = build_windows(packed("plm").tokenizer, [Question("1", "kio", "la hundo")])
    assert window.label == (len(window.inputs()["input_ids"]) - 1,) * 2


@pytest.mark.slow
@pytest.mark.parametrize("name", [TRAINED_READER, "FacebookAI/roberta-base", "plm"])
def test_every_real_answer_is_covered(name, hub, esperanto):
    questions = [question for question in materials.squad_sample() if question.answers]
    if name == "plm":
        text = Dataset.from_dict({"text": list({question.context: 0 for question in questions})})
        tokenizer = train_tokenizer(text, tiny_settings("plm", vocab_size=4000))
    else:
        tokenizer = auto_tokenizer(hub(name, weights=False))
    assert check_windows(tokenizer, questions, 192, 80) == len(questions) == 2910


@pytest.mark.slow
def test_a_trained_reader_scores_well_through_short_windows(hub, esperanto):
    questions = [question for question in materials.squad_sample() if question.answers][::30]
    assert Reader.load(hub(TRAINED_READER), max_length=128).scores(questions)["F1"] > 0.8


def squad_file(tmp_path, *questions, encoding="utf-8"):
    paragraph = {"context": "Ŝi lives in Oslo.", "qas": list(questions)}
    text = json.dumps({"data": [{"title": "T", "paragraphs": [paragraph]}]}, ensure_ascii=False)
    (tmp_path / "q.json").write_bytes(text.encode(encoding))
    return tmp_path / "q.json"


WHERE = {"id": "q1", "question": "Where?", "answers": [{"text": " Oslo", "answer_start": 11}]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_both_versions_are_read(tmp_path, encoding):
    none = {"id": 2, "question": "Why?", "answers": [], "is_impossible": True}
    questions = read_squad(squad_file(tmp_path, WHERE, none, encoding=encoding))
    assert [(q.id, q.answer_texts) for q in questions] == [("q1", ["Oslo"]), ("2", [])]


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        ([WHERE | {"answers": [{"text": "Rome", "answer_start": 3}]}], "in their passages"),
        ([WHERE | {"answers": [{"text": "Oslo"}]}], "question q1: 'answer_start' is missing"),
        ([WHERE | {"answers": [], "is_impossible": False}], "question q1: .*no answer"),
        ([WHERE, WHERE], "question q1: 2 questions"),
        ([{}], "article 1, paragraph 1: 'id'"),
        ([], "no questions"),
    ],
)
def test_a_malformed_file_is_named_with_its_question(tmp_path, questions, message):
    with pytest.raises(NbhelpersError, match=message):
        read_squad(squad_file(tmp_path, *questions))


def test_a_misplaced_answer_is_found_or_left_out_and_counted(tmp_path, capsys):
    moved = WHERE | {"id": "q2", "answers": [{"text": "Oslo", "answer_start": "3.0"}]}
    absent = WHERE | {"id": "q3", "answers": [{"text": "Rome", "answer_start": 3}]}
    questions = read_squad(squad_file(tmp_path, moved, absent))
    assert [(q.id, q.answers) for q in questions] == [("q2", ((12, 16),))]
    said = capsys.readouterr().out
    assert "moved to where their text stands: 1" in said
    assert "questions left out for that: 1" in said


def test_scripts_with_no_spaces_are_scored_by_character():
    question = Question("1", "哪里？", "他在上海交通大学。", ((2, 8),))
    assert squad_scores([question], ["上海交通大"]) == {"exact match": 0, "F1": 10 / 11}
    assert squad_scores([question], ["上海交通大学。"]) == {"exact match": 1, "F1": 1}


def test_decomposed_accents_do_not_move_an_answer(tmp_path):
    file = squad_file(tmp_path, WHERE)
    file.write_text(file.read_text("utf-8").replace("Ŝ", "S\u0302"), "utf-8")
    assert read_squad(file)[0].answer_texts == ["Oslo"]


def test_broken_json_is_named_with_its_line(tmp_path):
    (tmp_path / "q.json").write_bytes(b'{\n"data": [\n}')
    with pytest.raises(NbhelpersError, match=r"q\.json, line 3"):
        read_squad(tmp_path / "q.json")


def test_the_hubs_layout_is_read(tmp_path):
    row = {"id": "1", "title": "T", "context": "In Oslo.", "question": "Where?"}
    answers = [{"text": ["Oslo"], "answer_start": [3]}, {"text": [], "answer_start": []}]
    for split in ("train", "validation"):
        rows = [row | {"answers": each} for each in answers]
        Dataset.from_list(rows).to_parquet(tmp_path / f"{split}-00000-of-00001.parquet")
    assert [q.answer_texts for q in materials.from_hub(str(tmp_path)).test] == [["Oslo"], []]


@pytest.mark.parametrize(
    ("spans", "prediction", "exact", "f1"),
    [
        ([(0, 16)], "eiffel  tower!", 1, 1),
        ([(0, 16)], "Eiffel Tower in Paris", 0, 2 / 3),
        ([(0, 16), (11, 16)], "tower tower", 0, 2 / 3),
        ([(0, 16)], "", 0, 0),
        ([], "", 1, 1),
        ([], "Tower", 0, 0),
    ],
)
def test_scores_follow_squads_definition(spans, prediction, exact, f1):
    question = Question("1", "?", "The Eiffel Tower", tuple(spans))
    assert squad_scores([question], [prediction]) == pytest.approx({"exact match": exact, "F1": f1})


def test_a_span_runs_forwards_and_is_not_too_long():
    assert best_span(np.array([1, 0, 5, 2]), np.array([6, 1, 3, 4])) == (9, 2, 3)
    assert best_span(np.eye(40)[0] * 2, np.eye(40)[39] + np.eye(40)[5] / 2)[1:] == (0, 5)


class LikesBirds(torch.nn.Module):
    """Scores `bird` 5, and [CLS] 1 in a window with a bird and 9 in any other."""

    device, config = torch.device("cpu"), SimpleNamespace(to_dict=dict, model_type="bert")

    def forward(self, input_ids, attention_mask):
        logits = 5.0 * (input_ids == 9)
        logits[:, 0] = torch.where(logits[:, 3:].any(1), 1, 9)
        return SimpleNamespace(start_logits=logits, end_logits=logits)


def test_the_best_window_wins_and_the_threshold_can_decline():
    reader = Reader(LikesBirds(), toy_bert_tokenizers()[0], max_length=16)
    text = "the dog " * 40 + "<b>Bird</b> " + "the cat " * 40
    answer = reader.answer("bird", text)
    assert (answer.text, answer.span, answer.margin) == ("Bird", (323, 327), 8)
    assert re.search("&lt;b&gt;<b [^>]*>Bird</b>&lt;/b&gt;", answer._repr_html_())
    assert reader.answer("bird", text, threshold=8).text == ""
    assert reader.answer("bird", "the dog", threshold=0).text == ""
    assert reader.answer("bird", "").text == ""


def test_a_tiny_reader_learns_to_answer_and_to_decline():
    train, test = materials.split_by_article(practice.questions(100))
    run = train_reader(
        practice.tiny_model(), train, test, steps=200, learning_rate=3e-3, batch_size=16
    )
    assert run.metrics["scores"]["F1"] > 0.8
    assert Reader.load(run.folder).scores(test, threshold=0) == run.metrics["scores"]


def test_a_run_that_recorded_no_optimizer_is_muons(tmp_path):
    questions, folder = practice.questions(10), tmp_path / "run"
    job = (practice.tiny_model(), questions[:32], questions[32:])
    first = train_reader(*job, steps=3, output=folder)
    record = read_json(folder / "run.json")
    del record["request"]["muon"]
    write_json(folder / "run.json", record)
    assert train_reader(*job, steps=3, output=folder).metrics == first.metrics
    with pytest.raises(NbhelpersError, match="muon was True, now False"):
        train_reader(*job, steps=3, output=folder, muon=False)
    assert train_reader(*job, steps=3, muon=False).metrics["history"][-1]["train_loss"] != (
        pytest.approx(first.metrics["history"][-1]["train_loss"])
    )


def test_a_timed_run_of_few_steps_is_scored_seldom():
    questions = practice.questions(40)
    run = train_reader(
        practice.tiny_model(), questions[:80], questions[80:112], minutes=9, passes=2
    )
    assert [point["step"] for point in run.metrics["history"]] == [0, 8, 16, 20]
