import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import tiny_settings
from transformers import pipeline

from nbhelpers.corpus import practice
from nbhelpers.errors import NbhelpersError
from nbhelpers.tagging.materials import treebank
from nbhelpers.tagging.reading import Sentence, read_tagged
from nbhelpers.tagging.scoring import baseline_tags, score_tags
from nbhelpers.tagging.tagger import Tagger, train_tagger, with_targets, word_rows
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
    [row] = with_targets(
        word_rows(tokenizer, [sentence], 32), [sentence], ["DET", "NOUN", "X", "O"]
    )
    assert row["input_ids"].tolist() == tokenizer("la hundo xyz.")["input_ids"]
    assert row["targets"].tolist() == [-100, 0, 1, 3, 3, 3, 2, -100, -100]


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
    tokens = pipeline("token-classification", str(run.model_folder))("Li vidas la hundon.")
    assert [token["entity"] for token in tokens if token["end"] in (2, 8, 11, 18, 19)] == tags
    assert len(tokens) < len(tags) + 2  # a word's other tokens are left out, bar a slip


@pytest.mark.slow
def test_the_treebank_splits_by_document(esperanto):
    assert [len(part) for part in treebank()] == [85, 66]
