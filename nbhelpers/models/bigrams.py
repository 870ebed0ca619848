"""A head start for a causal model: embeddings and a head that know which token follows which.

The table of all pairs is far wider than a model, so it is squeezed into a product of two narrow
matrices. Tokens that are followed by the same things then begin with like embeddings.
"""

import numpy as np
import torch

from nbhelpers.blocks import Blocks, log_frequencies, pair_counts

SMOOTHING = 200.0  # as if each token had this many more followers, drawn by frequency
CONSTANT = 0.3  # the last value of every embedding, which serves the head as a bias


def bigram_weights(blocks: Blocks, width: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Embeddings whose values have a mean square of 1, and the head that reads them."""
    size, (before, after, counts) = blocks.vocab_size, pair_counts(blocks)
    usual = torch.tensor(log_frequencies(blocks.token_counts), dtype=torch.float32)
    root = (usual / 2).exp()
    # How much likelier a pair makes its second token. It is 0 for pairs that never occur.
    lift = (torch.tensor(counts) / (SMOOTHING * usual.exp()[after])).log1p()

    def table(values: torch.Tensor) -> torch.Tensor:
        places = torch.tensor(np.stack([before, after]))
        return torch.sparse_coo_tensor(places, values, (size, size), check_invariants=True)

    # Common tokens count for more in the fit, as they do in the loss.
    _, _, directions = torch.svd_lowrank(table(lift * root[before] * root[after]), width - 1)
    embeddings = table(lift * root[after]) @ directions
    embeddings /= embeddings.std(0).sqrt() + 1e-6  # or the first few would drown out the rest
    embeddings += 0.1 * embeddings.std() * torch.randn_like(embeddings)  # some were never seen
    embeddings = torch.nn.functional.normalize(embeddings) * (1 - CONSTANT**2) ** 0.5
    embeddings = torch.nn.functional.pad(embeddings, (0, 1), value=CONSTANT) * width**0.5

    # The head is the least-squares fit from those embeddings to the table.
    weighted = embeddings * usual.exp()[:, None]
    overlaps = weighted.T @ embeddings + 1e-2 * torch.eye(width)
    head = torch.linalg.solve(overlaps, table(lift).T @ weighted, left=False)
    head[:, -1] += (usual - usual.mean()) / embeddings[0, -1]
    return embeddings, head.contiguous()
