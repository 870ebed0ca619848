"""A head start from counting pairs: tokens that keep the same company begin with like embeddings.

The table of all pairs is far wider than a model, so it is squeezed into its few main directions.
That takes about a second, and training would need minutes to find out as much.
"""

import numpy as np
from scipy import sparse

from nbhelpers.blocks import Blocks, log_frequencies, pair_counts

# Long embeddings outlast the first, clumsy steps. A head that shares them must then speak softly.
WORD_LENGTH, HEAD_GAIN = 3.0, 0.25
SMOOTHING = 100.0  # as if each token had this many more neighbours, drawn by frequency
MOST_DIRECTIONS = 256  # further ones would be slow to find, and hold little but noise
CONSTANT = 0.3  # the last value of a bigram embedding, which serves the head as a bias


def word_vectors(text: Blocks, width: int, rng: np.random.Generator) -> np.ndarray:
    """A row for each token, from what comes before it and after it. The mean square is 1."""
    pairs, shares = _pairs_and_shares(text)
    sides = [_lifts(table, shares) * shares**0.5 for table in (pairs, pairs.T)]
    vectors = _squeezed(sparse.hstack(sides), shares, width, rng)
    rotation, _ = np.linalg.qr(rng.normal(size=(width, width)))  # so no dimension is special
    return vectors @ rotation.astype(np.float32)


def bigram_weights(
    text: Blocks, width: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Embeddings with a mean square of 1, and a head that reads from them which token follows."""
    pairs, shares = _pairs_and_shares(text)
    lifts = _lifts(pairs, shares)
    vectors = _squeezed(lifts * shares**0.5, shares, width - 1, rng) * (1 - CONSTANT**2) ** 0.5
    embeddings = np.pad(vectors, [(0, 0), (0, 1)], constant_values=CONSTANT * width**0.5)

    # The head is the least-squares fit from those embeddings to the table.
    weighted = embeddings * shares[:, None]
    head = np.linalg.solve(weighted.T @ embeddings + 1e-2 * np.eye(width), weighted.T @ lifts).T
    head[:, -1] += (np.log(shares) - np.log(shares).mean()) / embeddings[0, -1]
    return embeddings, head


def _pairs_and_shares(text: Blocks) -> tuple[sparse.coo_array, np.ndarray]:
    before, after, counts = pair_counts(text)
    pairs = sparse.coo_array((counts.astype(np.float32), (before, after)), (text.vocab_size,) * 2)
    return pairs, np.exp(log_frequencies(text.token_counts)).astype(np.float32)


def _lifts(pairs: sparse.coo_array, shares: np.ndarray) -> sparse.csr_array:
    """How much likelier each row's token makes each column's. It is 0 for pairs that never met."""
    return (pairs * (1 / (SMOOTHING * shares))).tocsr().log1p()


def _squeezed(
    table: sparse.sparray, shares: np.ndarray, width: int, rng: np.random.Generator
) -> np.ndarray:
    """Common tokens count for more in the fit, as they do in the loss."""
    from sklearn.utils.extmath import randomized_svd  # slow to import, and loading needs none

    count, seed = min(width, MOST_DIRECTIONS, len(shares)), rng.integers(2**32)
    weighted = (table * shares[:, None] ** 0.5).tocsr()
    _, _, directions = randomized_svd(weighted, count, n_iter=2, random_state=seed)
    found = table @ directions.T
    found -= shares @ found
    found /= found.std(0) ** 0.5 + 1e-6  # or the first few would drown out the rest

    vectors = rng.standard_normal((len(shares), width), np.float32)
    vectors[:, :count] *= 0.1  # a little noise tells apart even tokens that were never seen
    vectors[:, :count] += found / (found.std() + 1e-6)
    return np.asarray(vectors / np.sqrt(np.square(vectors).mean(1, keepdims=True)))
