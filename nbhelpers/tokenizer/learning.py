"""Learning a byte-level vocabulary from text."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from datasets import Dataset
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from nbhelpers.corpus import texts
from nbhelpers.setting_types import Settings
from nbhelpers.tokenizer.styles import STYLES, with_conventions

SAMPLE_BYTES_PER_TOKEN = 2_500  # 10 MB for 4,096 tokens; more text barely changes the result

# No token crosses these pieces: a word, a number or some punctuation, with its leading space.
# Marks count as letters (Hindi and Thai vowels are marks), and the limits on length keep training
# fast for scripts with no spaces.
PIECES = r" ?[\p{L}\p{M}]{1,32}| ?\p{N}{1,4}| ?[^\s\p{L}\p{M}\p{N}]{1,16}|\s{1,16}(?!\S)|\s{1,16}"


def train_tokenizer(documents: Dataset, settings: Settings) -> PreTrainedTokenizerFast:
    """Learn a vocabulary of at most `settings.vocab_size` tokens, in the objective's style."""
    style = STYLES[settings.objective]
    learn = {"bpe": _learn_bpe, "unigram": _learn_unigram}[style.algorithm]
    backend = learn(
        _sample(documents, settings.vocab_size),
        style.space_first,
        vocab_size=settings.vocab_size,
        special_tokens=style.special_tokens,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),  # every byte, even if never seen
        show_progress=False,
    )
    return with_conventions(backend, style)


def _learn_bpe(sample: Iterator[str], space_first: bool, **options: Any) -> Tokenizer:
    backend = _byte_level(Tokenizer(models.BPE()), space_first)
    backend.train_from_iterator(sample, trainers.BpeTrainer(min_frequency=2, **options))
    return backend


def _learn_unigram(sample: Iterator[str], space_first: bool, **options: Any) -> Tokenizer:
    backend = _byte_level(Tokenizer(models.Unigram()), space_first)
    trainer = trainers.UnigramTrainer(
        unk_token="<unk>", max_piece_length=24, shrinking_factor=0.5, **options
    )
    backend.train_from_iterator(_offering_whole_words(sample, options["vocab_size"]), trainer)
    learned = json.loads(backend.to_str())["model"]
    special = len(options["special_tokens"])
    # The trainer's sums vary in their last digits, and it scores unseen bytes in no fixed order.
    # Evening both out gives the same ids each time, which resuming a run depends on.
    floor = math.ceil(min(score for _, score in learned["vocab"]) + 0.1)
    pieces = [(piece, round(max(score, floor), 2)) for piece, score in learned["vocab"]]
    pieces[special:] = sorted(pieces[special:], key=lambda entry: (-entry[1], entry[0]))
    backend.model = models.Unigram(pieces, learned["unk_id"], False)
    return backend


def _offering_whole_words(sample: Iterator[str], count: int) -> Iterator[str]:
    """The trainer's candidates are strings that occur in two different words.

    However common " estas" is, it would never be one. So the commonest words are shown once more,
    with another letter at the end.
    """
    words: Counter[str] = Counter()
    for text in sample:
        words.update(text.split())
        yield text
    yield from (word + word[0] for word, times in words.most_common(count) if times >= 10)


def _byte_level(backend: Tokenizer, space_first: bool) -> Tokenizer:
    backend.normalizer = normalizers.NFC()
    steps = [
        pre_tokenizers.Split(Regex(PIECES), behavior="isolated"),
        pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
    ]
    backend.decoder = decoders.ByteLevel()
    if space_first:  # ByteLevel's own option would also put one after every <mask>
        steps.insert(
            0, pre_tokenizers.Metaspace(replacement=" ", prepend_scheme="first", split=False)
        )
        backend.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Strip(" ", left=1)])
    backend.pre_tokenizer = pre_tokenizers.Sequence(steps)
    return backend


def _sample(documents: Dataset, vocab_size: int) -> Iterator[str]:
    """Documents spread evenly over the whole corpus, up to a size that bounds time and memory."""
    size = sum(len(text.encode()) for text in texts(documents))
    share = min(1.0, vocab_size * SAMPLE_BYTES_PER_TOKEN / max(size, 1))
    for index, text in enumerate(texts(documents)):
        # Multiples of the golden ratio never fall into step with a pattern in the corpus.
        if index * 0.6180339887498949 % 1 < share:
            yield text
