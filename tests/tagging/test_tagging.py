import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import card_example, tiny_settings
from transformers import pipeline

from nbhelpers.corpus import practice
from nbhelpers.errors import NbhelpersError
from nbhelpers.tagging.labels import Labels
from nbhelpers.tagging.materials import treebank
from nbhelpers.tagging.reading import Sentence, read_tagged
from nbhelpers.tagging.rows import with_targets
from nbhelpers.tagging.scoring import baseline_tags, score_tags
from nbhelpers.tagging.tagger import Tagger, train_tagger, word_rows
from nbhelpers.training import train


def line(place, word, tag="_", misc="_"):
    return "\t".join([place, word, "_", tag, *"_____", misc]) + "\n"


CONLLU = "".join(
    [
        "# sent_id = a-1\n# text = Ŝi del New York.\n",
        line("1", "Ŝi", "PRON"),
        line("2-3", "del"),
        line("2", "de", "ADP"),
        line("3", "el", "DET"),
        line("3.1", "gone", "VERB"),
        line("4", "New York", "PROPN", "SpaceAfter=No"),
        line("5", "#", "SYM"),
        "\n",
        line("1", "_", "PUNCT"),
    ]
)


def read(tmp_path, text, name="tags.conllu", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_tagged(tmp_path / name)


def test_conllu_gives_the_syntactic_words(tmp_path):
    first, second = read(tmp_path, CONLLU)
    assert first.spaced_words == ["Ŝi", " de", " el", " New York", "#"]
    assert (first.tags, first.name) == (("PRON", "ADP", "DET", "PROPN", "SYM"), "a-1")
    assert second.words == ("_",)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["TAGS.CONLLU", "tags.txt"])
def test_a_file_saved_another_way_reads_the_same(tmp_path, name, encoding):
    messy = unicodedata.normalize("NFD", "\n \n" + CONLLU.replace("\n\n", "\n\t\n\n")).replace(
        "\n", "\r\n"
    )
    assert read(tmp_path, messy, name, encoding) == read(tmp_path, CONLLU)


def test_two_columns(tmp_path):
    text = "-DOCSTART- O\n\n# a comment\n# newdoc\n# sent_id=1\n"
    text += "La DET\nNew York\tPROPN\n# SYM\n.  PUNCT\n\nJes\tINTJ"
    first, second = read(tmp_path, text, "tags.conll")
    assert first.spaced_words == ["La", " New York", " #", " ."]  # or `#.` could be one token
    assert second.tags == ("INTJ",)


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        (line("1", "a", "X") + "2\tb\n", "a.conllu", "line 2: expected 10 columns"),
        (line("1", "a", "X") + line("1", "b", "X"), "a.conllu", "line 2: expected word 2"),
        (line("x", "a", "X"), "a.conllu", "line 1: "),
        (line("1", "a"), "a.conllu", "line 1: the word or its UPOS tag is missing"),
        ("a X\nb\n", "a.txt", "line 2: expected a word and its tag"),
        ("\n\n", "a.txt", "no tagged sentences"),
    ],
)
def test_a_malformed_file_is_named_with_its_line(tmp_path, text, name, message):
    with pytest.raises(NbhelpersError, match=f"{name}.*{message}"):
        read(tmp_path, text, name)


@given(
    st.lists(
        st.lists(st.text(min_size=1, max_size=8), min_size=1, max_size=30), min_size=1, max_size=3
    ),
    st.integers(4, 24),
    st.sampled_from(["first", "last"]),
)
def test_every_word_gets_one_label_however_long_its_sentence(tokenizer, sentences, size, label_on):
    rows = word_rows(tokenizer, list(map(Sentence.of, sentences)), size, label_on)
    words = np.concatenate([row["word_ids"] for row in rows])
    assert words[words >= 0].tolist() == list(range(sum(map(len, sentences))))
    assert max(len(row["input_ids"]) for row in rows) <= size


def test_words_get_the_ids_of_their_sentence_and_a_label_each(tokenizer):
    sentence = Sentence.of(["la", "hundo", "xyz", "."], ["DET", "NOUN", "X", "NEW"])
    labels = Labels(("DET", "NOUN", "X"))
    [row] = with_targets(word_rows(tokenizer, [sentence], 32), [sentence], labels)
    assert row["input_ids"].tolist() == tokenizer("la hundo xyz.")["input_ids"]
    names = {number: label for label, number in labels.numbers.items()}
    wanted = [None, "B-DET", "B-NOUN", "B-X", "I-X", "I-X", "I-X", None, None]
    assert [names.get(target) for target in row["targets"]] == wanted


@pytest.mark.parametrize(
    "rows",
    [
        ["Ana NNP B-PER", "iras VBZ O"],
        ["Ana NNP B-NP B-PER", "iras VBZ B-VP O"],
        ["# text = Ana iras", "1\tAna\tB-PER\t-\tanna", "2\tiras\tO\t-\t-"],
    ],
)
def test_the_names_are_found_among_several_columns(tmp_path, rows):
    [sentence] = read(tmp_path, "\n".join(rows), "names.conll")
    assert (sentence.words, sentence.tags) == (("Ana", "iras"), ("B-PER", "O"))


def test_an_unclear_column_of_tags_is_asked_about(tmp_path):
    with pytest.raises(NbhelpersError, match=r"columns 2 .* 3 .*tag_column"):
        read(tmp_path, "hundoj hundo NOUN\nkuras kuri VERB", "a.txt")
    assert read_tagged(tmp_path / "a.txt", tag_column=3)[0].tags == ("NOUN", "VERB")


def test_tags_that_mark_spans_are_judged_by_whole_spans():
    true = [["B-PER", "I-PER", "O", "O", "O", "O", "O", "O", "B-LOC", "O"]]
    scores = score_tags(true, [["B-PER", *["O"] * 7, "B-LOC", "O"]])
    assert list(scores.summary().items()) == [("span F1", 0.5), ("accuracy", 0.9)]


@given(
    st.lists(st.text("İıIißa", min_size=1, max_size=3), min_size=2, max_size=6), st.integers(0, 4)
)
def test_baselines_tag_any_word(words, suffix):
    known, new = Sentence.of(words[:1], ["X"]), Sentence.of(words)
    assert baseline_tags([known], [new], suffix) == [["X"] * len(words)]


def test_scores_count_words():
    scores = score_tags([["NOUN", "NOUN", "VERB"]], [["NOUN", "VERB", "VERB"]])
    assert scores.accuracy == 2 / 3
    assert scores.by_tag() == [("NOUN", 2, 1.0, 0.5, 2 / 3), ("VERB", 1, 0.5, 1.0, 2 / 3)]
    with pytest.raises(NbhelpersError, match="exactly one"):
        score_tags([["NOUN", "VERB"]], [["NOUN"]])


def test_baselines_go_by_the_word_then_its_ending_then_the_commonest_tag():
    known = [Sentence.of(["la", "hundo", "kato", "kuras"], ["DET", "NOUN", "NOUN", "VERB"])]
    new = [Sentence.of(["La", "legas", "xyz"])]
    assert baseline_tags(known, new) == [["DET", "NOUN", "NOUN"]]
    assert baseline_tags(known, new, suffix=3) == [["DET", "VERB", "NOUN"]]


@pytest.mark.parametrize("objective", ["mlm", "plm"])
def test_a_tagger_learns_and_the_pipeline_agrees(packed, objective, tmp_path):
    start = train(packed(objective), tiny_settings(objective)).folder
    sentences = [
        Sentence.of(*zip(*s, strict=True)) for story in practice.tagged_stories(150) for s in story
    ]
    run = train_tagger(start, sentences[50:], sentences[:50], steps=100, precision="fp32")
    assert run.metrics["scores"]["accuracy"] > 0.75
    assert str(tmp_path) not in (run.model_folder / "README.md").read_text("utf-8")
    [tags] = Tagger.load(run.folder)([Sentence.of(["Li", "vidas", "la", "hundon", "."])])
    assert [tag for _, tag in by_pipeline(run, "Li vidas la hundon.")] == tags


def by_pipeline(run, text):
    tag = pipeline("token-classification", str(run.model_folder), aggregation_strategy="simple")
    return [(found["word"].strip(), found["entity_group"]) for found in tag(text)]


@pytest.mark.parametrize(
    ("words", "tags", "text", "wanted"),
    [
        (
            "Ksawery Qux vidas Zürich .",
            "B-PER I-PER O B-LOC O",
            "Ksawery Qux vidas Zürich.",
            [("Ksawery Qux", "PER"), ("Zürich", "LOC")],
        ),
        (
            "学生 は 図書館 行く",
            "NOUN ADP NOUN VERB",
            "学生は図書館行く",
            [("学生", "NOUN"), ("は", "ADP"), ("図書館", "NOUN"), ("行く", "VERB")],
        ),
    ],
)
def test_the_pipeline_gives_a_perfect_taggers_words_whole(data, words, tags, text, wanted):
    start, words, tags = train(data, tiny_settings()).folder, words.split(), tags.split()
    known, new = Sentence.of(words, tags), Sentence.of(words[:-1], tags[:-1])
    run = train_tagger(start, [known], [new], steps=80, batch_size=2, learning_rate=0.01, dropout=0)
    assert by_pipeline(run, text) == wanted
    assert card_example(run).strip()


def test_sentences_that_were_trained_on_are_not_scored(data, capsys):
    seen, new = Sentence.of(["La", "kato"], ["A", "A"]), Sentence.of(["hundo", "x"], ["A", "B"])
    start = train(data, tiny_settings()).folder
    run = train_tagger(
        start, [seen], [Sentence.of(["la", "kato"], ["A", "A"])] * 9 + [new], steps=1
    )
    assert run.metrics["scores"] == {"accuracy": 0.5}
    assert "9 of 10 test sentences are trained on too" in capsys.readouterr().out
    with pytest.raises(NbhelpersError, match="All of the test sentences"):
        train_tagger(start, [seen], [seen])


@pytest.mark.slow
def test_the_treebank_splits_by_document(esperanto):
    assert [len(part) for part in treebank()] == [85, 66]
