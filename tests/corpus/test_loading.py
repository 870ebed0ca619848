import json
import textwrap
from itertools import pairwise

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import DatasetDict
from support import dataset, prose

from nbhelpers.corpus import lesson_corpus, load_corpus, texts
from nbhelpers.corpus.files import Reading
from nbhelpers.corpus.practice import tagged_stories
from nbhelpers.corpus.questions import gap_prompts, minimal_pairs
from nbhelpers.corpus.sources import hub_source
from nbhelpers.errors import NbhelpersError, OfflineError
from nbhelpers.settings import choose_settings

LINES = [f"Jen la linio numero {number} de la libro." for number in range(2000)]


@pytest.fixture
def write(tmp_path):
    def write(lines, name="book.txt"):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / name

    return write


def test_validation_is_a_few_unbroken_spans_and_nothing_is_lost(write):
    corpus = load_corpus(write(LINES))
    held = [LINES.index(text) for text in texts(corpus.validation)]
    assert 0.04 < len(held) / len(LINES) < 0.06
    assert sum(number - 1 not in held for number in held) == 8
    assert sorted([*texts(corpus.train), *texts(corpus.validation)]) == sorted(LINES)


@pytest.mark.parametrize("lines", [LINES * 2, [x for line in LINES for x in ("HAMLETO", line)]])
def test_no_copy_of_validation_text_is_trained_on(write, lines):
    corpus = load_corpus(write(lines))
    assert len(corpus.validation) > 50
    assert not set(texts(corpus.validation)) & set(texts(corpus.train))
    assert "HAMLETO" not in set(texts(corpus.validation))


def test_given_validation_loses_what_training_has(write):
    corpus = load_corpus(write(LINES[:100]), validation=write(LINES[90:110], "held.txt"))
    assert list(texts(corpus.validation)) == LINES[100:110]
    with pytest.raises(NbhelpersError, match="in the training text too"):
        load_corpus(write(LINES), validation=write(LINES))


def test_the_fingerprint_follows_the_text_alone(write):
    first = load_corpus(write(LINES))
    assert load_corpus(write([x + "\r" for x in LINES], "b.txt")).fingerprint == first.fingerprint
    assert load_corpus(write(LINES[1:])).fingerprint != first.fingerprint


def test_the_name_holds_no_folder(write):
    assert load_corpus(write(LINES)).name == "book.txt"


def test_bad_corpora_get_one_clear_error(write, tmp_path):
    (tmp_path / "bare").mkdir()
    for source, message in [
        (tmp_path / "missing.txt", "matches no file"),
        ("data/missing.txt", "matches no file"),
        ("esperantoo", "esperanto"),
        (tmp_path / "bare", "has no file that can be read"),
        (write(["", " "], "empty.txt"), "empty.txt is empty"),
        (write(["Saluton"] * 500, "one.txt"), "too small"),
        ([], "No corpus"),
        ("", "empty string"),
    ]:
        with pytest.raises(NbhelpersError, match=message):
            load_corpus(source)


def test_a_dataset_dict_is_refused_with_its_splits():
    with pytest.raises(NbhelpersError, match="'train', 'test'"):
        list(texts(DatasetDict(train=dataset("a"), test=dataset("b"))))


def test_offline_the_default_corpus_gives_way_and_says_so(offline, capsys):
    corpus = lesson_corpus(None, choose_settings("mlm"))
    assert "synthetic" in corpus.name
    assert "no connection" in corpus.notice
    assert corpus.notice in capsys.readouterr().err


def test_offline_nothing_else_gives_way(offline, monkeypatch):
    with pytest.raises(OfflineError):
        lesson_corpus("esperanto", choose_settings("mlm"))
    monkeypatch.setenv("NBHELPERS_REQUIRE_DATA", "1")
    with pytest.raises(OfflineError):
        lesson_corpus(None, choose_settings("mlm"))


def test_a_hub_layout_is_streamed_up_to_a_size(tmp_path):
    """Parquet files under a README that names the configs, as FineWeb-2 has them."""
    shard = tmp_path / "hub/data/epo_Latn/train/000_00000.parquet"
    shard.parent.mkdir(parents=True)
    pq.write_table(pa.table({"text": LINES, "url": ["https://a.example"] * len(LINES)}), shard)
    (tmp_path / "hub/README.md").write_text(
        "---\nconfigs:\n- config_name: epo_Latn\n  data_files:\n"
        "  - split: train\n    path: data/epo_Latn/train/*\n---\n",
        encoding="utf-8",
    )
    documents = list(hub_source(str(tmp_path / "hub"), "epo_Latn", Reading(), 0.01).train())
    assert documents == LINES[: len(documents)]
    assert 10_000 <= len("".join(documents)) < 10_050
    with pytest.raises(NbhelpersError, match="epo_Latn"):
        list(hub_source(str(tmp_path / "hub"), "misspelt", Reading(), 0.01).train())


def test_practice_adjectives_agree_with_their_nouns():
    phrases = [
        (first, second)
        for story in tagged_stories(200)
        for sentence in story
        for (first, tag), (second, next_tag) in pairwise(sentence)
        if (tag, next_tag) == ("ADJ", "NOUN")
    ]
    assert {noun.rpartition("o")[2] for _, noun in phrases} == {"", "j", "n", "jn"}
    assert all(a.rpartition("a")[2] == noun.rpartition("o")[2] for a, noun in phrases)


def test_minimal_pairs_are_minimal_and_balanced(practice):
    for pairs in minimal_pairs(practice).values():
        for right, wrong in pairs:
            assert sum(a != b for a, b in zip(right.split(), wrong.split(), strict=True)) == 1
        assert 2 * sum(len(right) > len(wrong) for right, wrong in pairs) == len(pairs)


@pytest.mark.parametrize("line", ["Это строка <mask> номер {} из книги.", "これは{}番目の行です。"])
def test_other_languages_are_questioned_in_their_own_words(write, line):
    corpus = load_corpus(write([line.format(number) for number in range(500)]))
    prompts = gap_prompts(corpus)
    assert len(prompts) == 5
    assert all(prompt.count("<mask>") == 1 and prompt[0] == line[0] for prompt in prompts)
    pairs = minimal_pairs(corpus)["word order"]
    assert pairs
    assert all(right != wrong and sorted(right) == sorted(wrong) for right, wrong in pairs)


@pytest.mark.slow
def test_the_real_books_are_clean(esperanto):
    documents = [*texts(esperanto.train), *texts(esperanto.validation)]
    assert len(documents) > 70_000
    for wrapper in ("\r", "\n", "\ufeff", "Gutenberg-tm", "Produced by", "PILKLUDAS ***"):
        assert not any(wrapper in text for text in documents)


@pytest.mark.slow
def test_the_named_corpora_read_as_stored_runs_expect(esperanto, practice):
    found = [each.fingerprint for each in (practice, esperanto, load_corpus("wikitext-2"))]
    assert found == ["7dc157ea154729b1", "d3dd23de772cd9e7", "d1e2ae2e020edf42"]


def test_clean_files_read_as_stored_runs_expect(write):
    paragraphs = [" ".join(prose(4, seed)) for seed in range(300)]
    rows = [json.dumps({"id": n, "text": text}) for n, text in enumerate(paragraphs)]
    wrapped = [textwrap.fill(text, 70) + "\n" for text in paragraphs]
    files = [write(paragraphs), write(rows, "a.jsonl"), write(wrapped, "wrapped.txt")]
    assert {load_corpus(file).fingerprint for file in files} == {"b243095e83b628b1"}
