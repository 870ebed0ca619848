import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer, BertTokenizerLegacy

from nbhelpers.errors import NbhelpersError
from nbhelpers.settings.presets import PRESETS
from nbhelpers.tokenizer.encoding import encode
from nbhelpers.tokenizer.toy import VOCABULARY, toy_bert_tokenizers

FAST, PYTHON = toy_bert_tokenizers()
words = st.lists(
    st.sampled_from(["the", "Dog", "sleeping", "é", "日本", "?", "[SEP]", ""]), max_size=20
)
texts = words | words.map(" ".join) | st.lists(st.integers(0, len(VOCABULARY) - 1), max_size=20)
both = pytest.mark.parametrize("tokenizer", [FAST, PYTHON], ids=["rust", "python"])


def attempt(*arguments, **options):
    try:
        return encode(*arguments, **options)
    except NbhelpersError as error:
        return str(error)


@given(texts, st.none() | texts, st.none() | st.integers(1, 30), st.integers(-1, 6))
def test_both_backends_give_the_same_windows_or_the_same_error(first, second, max_length, stride):
    options = {"max_length": max_length, "stride": stride}
    result = attempt(FAST, first, second, **options)
    assert result == attempt(PYTHON, first, second, **options)
    for window in [] if isinstance(result, str) else result:
        assert len({len(column) for column in window.values()}) == 1
        assert len(window["input_ids"]) <= (max_length or 1000)


@pytest.mark.parametrize("objective", PRESETS)
@pytest.mark.parametrize("second", [None, "en la ĝardeno", ""])
def test_one_window_is_what_the_tokenizer_itself_gives(packed, objective, second):
    tokenizer = packed(objective).tokenizer
    [window] = encode(tokenizer, "Ŝi legas <mask>.", second, offsets=True)
    stock = tokenizer.backend_tokenizer.encode("Ŝi legas <mask>.", second)
    assert (window["input_ids"], window["token_type_ids"]) == (stock.ids, stock.type_ids)
    assert window["offset_mapping"] == [list(span) for span in stock.offsets]


@both
@pytest.mark.parametrize("stride", [0, 4, 13])
def test_every_token_is_in_some_window(tokenizer, stride):
    windows = encode(tokenizer, np.arange(5, 55), max_length=16, stride=stride)
    inner = [window["input_ids"][1:-1] for window in windows]
    assert inner[0] + [token for part in inner[1:] for token in part[stride:]] == list(range(5, 55))


@both
@pytest.mark.parametrize(("stride", "message"), [(-1, "cannot be negative"), (15, "never move on")])
def test_an_impossible_overlap_is_a_plain_error(tokenizer, stride, message):
    with pytest.raises(NbhelpersError, match=message):
        encode(tokenizer, [7] * 50, max_length=16, stride=stride)


@both
def test_a_pair_of_ids_and_words(tokenizer):
    [window] = encode(tokenizer, [7, 8], ["the", "sleeping"])
    assert tokenizer.convert_ids_to_tokens(window["input_ids"]) == [
        "[CLS]",
        "dog",
        "cat",
        "[SEP]",
        "the",
        "sleep",
        "##ing",
        "[SEP]",
    ]
    assert window["token_type_ids"] == [0, 0, 0, 0, 1, 1, 1, 1]
    assert window["word_ids"] == [-1, -1, -1, -1, 0, 1, 1, -1]


def test_earlier_calls_change_nothing_and_nothing_is_left_behind():
    tokenizer, text = toy_bert_tokenizers()[0], "the dog [SEP] sees the cat"
    first = encode(tokenizer, text, max_length=6)
    tokenizer(text, max_length=4, truncation=True, padding="max_length", split_special_tokens=True)
    state = tokenizer.backend_tokenizer.to_str(), tokenizer.backend_tokenizer.encode_special_tokens
    assert encode(tokenizer, text, max_length=6) == first
    assert state == (tokenizer.backend_tokenizer.to_str(), True)


@both
@pytest.mark.parametrize("bad", [[["a"]], ["a", 1], [-1], [10_000], 5, [1.5]])
def test_what_is_no_text_is_refused(tokenizer, bad):
    with pytest.raises(NbhelpersError, match="A text is"):
        encode(tokenizer, bad)


def test_a_tokenizer_with_no_offsets_says_so():
    with pytest.raises(NbhelpersError, match="has no offsets"):
        encode(PYTHON, "the dog", offsets=True)


@pytest.mark.slow
def test_real_tokenizers(hub):
    folder = hub("google-bert/bert-base-cased", weights=False)
    fast, python = (kind.from_pretrained(folder) for kind in (AutoTokenizer, BertTokenizerLegacy))
    arguments = ("Who wrote it?", "Zamenhof's café, 日本 🙂 unpronounceable. " * 9)
    windows = encode(fast, *arguments, max_length=32, stride=5)
    assert windows == encode(python, *arguments, max_length=32, stride=5)
    stock = fast(
        *arguments,
        max_length=32,
        stride=5,
        truncation="only_second",
        return_overflowing_tokens=True,
    )
    assert [window["input_ids"] for window in windows] == stock["input_ids"]
    roberta = AutoTokenizer.from_pretrained(hub("FacebookAI/roberta-base", weights=False))
    assert (
        encode(roberta, ["la", "hundo", "kuras"])[0]["input_ids"]
        == roberta("la hundo kuras").input_ids
    )
