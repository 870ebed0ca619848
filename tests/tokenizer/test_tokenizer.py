import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import dataset, tiny_settings

from nbhelpers.errors import NbhelpersError
from nbhelpers.settings.presets import PRESETS
from nbhelpers.tokenizer import (
    load_tokenizer,
    readable_tokens,
    save_tokenizer,
    tokenizer_fingerprint,
    train_tokenizer,
)

SENTENCE = "Ŝi legas en la ĝardeno"


@pytest.fixture(scope="module", params=list(PRESETS))
def styled(request, practice):
    return train_tokenizer(practice.train.select(range(2000)), tiny_settings(request.param))


def ids(tokenizer, text, **options):
    return tokenizer(text, **options)["input_ids"]


@given(text=st.text().map(lambda text: unicodedata.normalize("NFC", text).lstrip(" ")))
def test_any_text_round_trips(styled, text):
    encoded = ids(styled, text, split_special_tokens=True)
    assert styled.decode(encoded, skip_special_tokens=True) == text


@pytest.mark.parametrize("objective", PRESETS)
def test_a_tokenizer_trained_on_ascii_loses_no_character(objective):
    tokenizer = train_tokenizer(dataset("only ascii here"), tiny_settings(objective))
    assert tokenizer.decode(ids(tokenizer, "ŝ 日本 🙂"), skip_special_tokens=True) == "ŝ 日本 🙂"


def test_decomposed_accents_give_the_same_ids(styled):
    assert ids(styled, unicodedata.normalize("NFD", SENTENCE)) == ids(styled, SENTENCE)


@pytest.mark.parametrize("name", ["new-folder", "existing", "deep/tokenizer.json"])
def test_saving_and_loading_keeps_ids_and_roles(styled, tmp_path, name):
    (tmp_path / "existing").mkdir()
    for _ in range(2):
        loaded = load_tokenizer(save_tokenizer(styled, tmp_path / name))
        assert loaded(SENTENCE, "La <mask>.") == styled(SENTENCE, "La <mask>.")
        assert loaded.special_tokens_map == styled.special_tokens_map
        assert tokenizer_fingerprint(loaded) == tokenizer_fingerprint(styled)


def test_the_old_pair_of_files_loads(tokenizer, tmp_path):
    tokenizer.backend_tokenizer.model.save(str(tmp_path))
    loaded = load_tokenizer(tmp_path)
    assert (len(loaded), loaded.mask_token_id) == (len(tokenizer), tokenizer.mask_token_id)
    assert ids(loaded, " " + SENTENCE) == ids(tokenizer, SENTENCE)


@pytest.mark.parametrize("files", [[], ["vocab.json"], ["tokenizer.json"]])
def test_a_folder_with_no_usable_tokenizer_is_a_clear_error(tmp_path, files):
    for name in files:
        (tmp_path / name).write_text("{}", encoding="utf-8")
    with pytest.raises(NbhelpersError, match=r"no tokenizer in|could not be read"):
        load_tokenizer(tmp_path)


@pytest.mark.parametrize("word", ["La", "hundo", "dormas"])
def test_a_mask_replaces_exactly_one_token(tokenizer, word):
    sentence = "La hundo dormas."
    [token] = ids(tokenizer, word, add_special_tokens=False)
    expected = [tokenizer.mask_token_id if t == token else t for t in ids(tokenizer, sentence)]
    assert ids(tokenizer, sentence.replace(word, "<mask>")) == expected


def test_words_given_apart_get_the_ids_of_the_sentence(styled):
    space = " " * (styled.mask_token is None)  # GPT-2's kind adds none, as the original does not
    apart = styled(["la", space + "hundo", space + "kuras"], is_split_into_words=True)
    assert apart["input_ids"] == ids(styled, "la hundo kuras")
    assert set(apart.word_ids()) - {None} == {0, 1, 2}


def test_offsets_cover_words_without_their_spaces(tokenizer):
    text = "La hundo dormas."
    encoded = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
    assert [text[a:b] for a, b in encoded["offset_mapping"]] == ["La", "hundo", "dormas", "."]


@pytest.mark.parametrize("objective", PRESETS)
def test_training_twice_gives_the_same_tokenizer(practice, objective):
    text, settings = practice.train.select(range(2000)), tiny_settings(objective)
    assert len({tokenizer_fingerprint(train_tokenizer(text, settings)) for _ in range(3)}) == 1


def test_the_sample_reaches_the_end_of_a_large_corpus():
    text = dataset(*["komenco " * 20] * 9000, *["finaĵo " * 20] * 1000)
    assert len(train_tokenizer(text, tiny_settings(vocab_size=300)).tokenize("finaĵo")) == 1


@pytest.mark.parametrize("word", ["ŝipo", "книга", "किताब", "日本語", "كتاب"])
def test_a_common_word_is_one_readable_token_in_any_script(word):
    tokenizer = train_tokenizer(dataset(f"{word} " * 5), tiny_settings())
    assert readable_tokens(tokenizer, ids(tokenizer, word)) == ["<s>", f"·{word}", "</s>"]


def test_a_common_word_that_starts_no_other_is_one_unigram_token():
    documents = dataset(*(f"la {word} estas bela" for word in ("domo", "kato", "urbo") * 20))
    tokenizer = train_tokenizer(documents, tiny_settings("plm"))
    assert len(tokenizer("la kato estas bela", add_special_tokens=False).input_ids) == 4
