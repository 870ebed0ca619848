"""Step three: the corpus as one long row of token ids on disk, cut into equal blocks.

Documents follow each other with an end token between, so no batch needs padding and no long
document is truncated.
"""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from datasets import Dataset
from transformers import PreTrainedTokenizerFast

from nbhelpers.corpus import Corpus, texts
from nbhelpers.corpus.store import as_bytes, in_batches
from nbhelpers.errors import NbhelpersError
from nbhelpers.system.storage import cached_folder, digest
from nbhelpers.tokenizer.files import plain_backend, tokenizer_fingerprint

FEWEST_TRAINING_BLOCKS = 8
COUNTED_TOKENS = 4_000_000
_CACHE_VERSION = 1  # raise it when the same text and tokenizer would be packed differently


@dataclass(frozen=True, eq=False)
class Blocks:
    """A sequence of `{"input_ids": ...}` rows, which transformers' Trainer accepts as it is."""

    tokens: np.ndarray
    block_size: int
    vocab_size: int

    def __len__(self) -> int:
        return len(self.tokens) // self.block_size

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        start = range(len(self))[index] * self.block_size
        return {"input_ids": self.windows(np.array([start]))[0]}

    def __repr__(self) -> str:
        return f"{len(self):,} blocks of {self.block_size} tokens"

    def windows(self, starts: np.ndarray, extra: int = 0) -> np.ndarray:
        """One row of ids for each start, `extra` longer than a block. The end joins the start."""
        positions = starts[:, None] + np.arange(self.block_size + extra)
        return np.asarray(self.tokens[positions % len(self.tokens)], dtype=np.int64)

    def shuffled(self, step: int, batch_size: int, seed: int, extra: int = 0) -> np.ndarray:
        """The batch for a step. It depends on nothing else, which is what makes resuming exact."""
        passes, places = np.divmod(step * batch_size + np.arange(batch_size), len(self))
        starts = np.empty(batch_size, np.int64)
        for number in np.unique(passes):
            order = _block_starts(len(self), self.block_size, len(self.tokens), seed, int(number))
            starts[passes == number] = order[places[passes == number]]
        return self.windows(starts, extra)

    def spread(self, most_tokens: int, extra: int = 0) -> np.ndarray:
        """All the blocks in order or, if that is too many tokens, an even sample of them."""
        count = min(len(self), max(1, most_tokens // self.block_size))
        return self.windows(np.arange(count) * len(self) // count * self.block_size, extra)

    @cached_property
    def token_counts(self) -> np.ndarray:
        counts = np.zeros(self.vocab_size, np.int64)
        for start in range(0, len(self.tokens), 1 << 22):
            counts += np.bincount(self.tokens[start : start + (1 << 22)], minlength=len(counts))
        return counts


def log_frequencies(token_counts: np.ndarray) -> np.ndarray:
    """Each token is counted once more than it was seen, so that none is impossible."""
    smoothed = token_counts + 1
    return np.log(smoothed / smoothed.sum())


def pair_counts(blocks: Blocks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each token, a token that follows it, and how often. A long text is sampled."""
    rows, size = blocks.spread(COUNTED_TOKENS, extra=1), blocks.vocab_size
    pairs, counts = np.unique(rows[:, :-1] * size + rows[:, 1:], return_counts=True)
    return pairs // size, pairs % size, counts


@lru_cache(maxsize=2)
def _block_starts(blocks: int, size: int, tokens: int, seed: int, pass_number: int) -> np.ndarray:
    # Each pass cuts the text at new places, so the few tokens left over are different ones.
    rng = np.random.default_rng([seed, pass_number])
    return rng.permutation(blocks) * size + rng.integers(tokens)


@dataclass(frozen=True, eq=False)
class PackedCorpus:
    """Everything that training reads, kept together so that the parts cannot be mismatched."""

    corpus: Corpus
    tokenizer: PreTrainedTokenizerFast
    train: Blocks
    validation: Blocks

    def __repr__(self) -> str:
        return f"train:      {self.train}\nvalidation: {self.validation}"


def pack_corpus(
    corpus: Corpus, tokenizer: PreTrainedTokenizerFast, block_size: int
) -> PackedCorpus:
    train = _pack(corpus.train, tokenizer, block_size, "training text", FEWEST_TRAINING_BLOCKS)
    validation = _pack(corpus.validation, tokenizer, block_size, "validation text", 1)
    return PackedCorpus(corpus, tokenizer, train, validation)


def pack(documents: Dataset, tokenizer: PreTrainedTokenizerFast, block_size: int) -> Blocks:
    """Tokenize a data set's `text` column into the cache, and map the result into memory."""
    return _pack(documents, tokenizer, block_size, "text", 1)


def _pack(
    documents: Dataset, tokenizer: PreTrainedTokenizerFast, block_size: int, what: str, fewest: int
) -> Blocks:
    dtype = np.min_scalar_type(len(tokenizer))

    def write(folder: Path) -> None:
        with (folder / "tokens.bin").open("wb") as file:
            for ids in encode_documents(texts(documents), tokenizer):
                file.write(ids.astype(dtype).tobytes())

    checksum = hashlib.sha256()
    for batch in in_batches(texts(documents)):
        checksum.update(as_bytes(batch))
    key = digest(_CACHE_VERSION, checksum.hexdigest(), tokenizer_fingerprint(tokenizer))
    file = cached_folder("tokens", key, write) / "tokens.bin"
    if (count := file.stat().st_size // dtype.itemsize) < fewest * block_size:
        raise NbhelpersError(
            f"The {what} is too short: it makes {count:,} tokens, and at least "
            f"{fewest * block_size:,} are needed for blocks of {block_size}. "
            "Add text, or lower block_size."
        )
    return Blocks(np.memmap(file, dtype, mode="r"), block_size, len(tokenizer))


def encode_documents(
    documents: Iterable[str], tokenizer: PreTrainedTokenizerFast
) -> Iterator[np.ndarray]:
    """Runs of ids, with each document framed as the tokenizer frames any text, and ended."""
    backend = plain_backend(tokenizer)
    backend.encode_special_tokens = True  # `<mask>` in the corpus is text, not an instruction
    adds_its_own_end = backend.encode("a").special_tokens_mask[-1]
    end = [] if adds_its_own_end else [tokenizer.eos_token_id]

    def ids_of(batch: list[str]) -> np.ndarray:
        rows = (encoding.ids + end for encoding in backend.encode_batch_fast(batch))
        return np.fromiter(chain.from_iterable(rows), np.int64)

    # Two batches are under way, so the tokenizer's threads work while Python handles the other.
    with ThreadPoolExecutor(2) as pool:
        started: deque[Future[np.ndarray]] = deque()
        for batch in in_batches(documents):
            started.append(pool.submit(ids_of, batch))
            if len(started) > 2:
                yield started.popleft().result()
        yield from (each.result() for each in started)
