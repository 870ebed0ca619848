"""Validation text is never trained on, however the same words are saved."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import prose

from nbhelpers.corpus import load_corpus, texts
from nbhelpers.corpus.splitting import hold_out, without_leaks
from nbhelpers.errors import NbhelpersError

SENTENCES = prose(2000)


def leaked(validation, training):
    """The share of 60-character stretches that training has too, found the slow and sure way."""
    held, trained = (" ".join(" ".join(part).split()) for part in (validation, training))
    known = {trained[n : n + 60] for n in range(len(trained))}
    return sum(held[n : n + 60] in known for n in range(len(held) - 59)) / (len(held) - 59)


def grouped(sentences, size, glue=" "):
    return [glue.join(sentences[n : n + size]) for n in range(0, len(sentences), size)]


@settings(max_examples=15)
@given(st.integers(1, 30), st.integers(1, 30), st.integers(0, 2000), st.sampled_from(" \n"))
def test_a_second_draft_leaks_nothing_however_its_lines_are_grouped(first, second, copied, glue):
    draft = [s if n % 17 else "Nova frazo." for n, s in enumerate(SENTENCES[:copied])]
    documents = grouped(SENTENCES, first) + grouped(draft, second, glue)
    split = hold_out(lambda: iter(documents), sum(map(len, documents)))
    training = list(split.train())
    assert leaked(split.validation, training) < 0.02
    assert sum(map(len, split.validation)) > 2000
    assert sum(map(len, training)) > 0.8 * sum(map(len, documents))


@settings(max_examples=15)
@given(st.integers(1, 30), st.integers(1, 30), st.integers(0, 2**16))
def test_given_validation_keeps_only_what_is_new(first, second, seed):
    start = random.Random(seed).randrange(1700)
    training, new = grouped(SENTENCES, first), prose(200, seed=1)
    offered = grouped(SENTENCES[start : start + 200] + new, second)
    split = without_leaks(offered, lambda: iter(training))
    assert leaked(split.validation, training) < 0.02
    assert leaked(new, split.validation) > 0.98
    assert "is in the training text too" in split.note


def test_two_drafts_in_a_folder(tmp_path):
    for name, sentences in {"1.txt": SENTENCES, "2.txt": ["Aldono.", *SENTENCES]}.items():
        (tmp_path / name).write_text(" ".join(sentences), "utf-8")
    corpus = load_corpus(tmp_path)
    assert leaked(texts(corpus.validation), texts(corpus.train)) < 0.02
    assert "recurs elsewhere in the corpus" in repr(corpus)


def test_the_same_lines_grouped_otherwise_are_refused_as_validation(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(SENTENCES), "utf-8")
    (tmp_path / "b.json").write_text(json.dumps(grouped(SENTENCES, 7, "\n")), "utf-8")
    with pytest.raises(NbhelpersError, match="all of it is in the training text"):
        load_corpus(tmp_path / "a.txt", validation=tmp_path / "b.json")
