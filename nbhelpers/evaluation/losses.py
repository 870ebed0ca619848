"""Scores in nats per target token: the model's, and that of guessing by frequency alone."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nbhelpers.batches import IGNORED, Batch, in_parts, target_count
from nbhelpers.blocks import log_frequencies
from nbhelpers.models.calling import Logits, as_tensors, device_of, is_keras, keras_target_logits

type Scorer = Callable[[Batch], np.ndarray]  # a batch to the loss at each target, 0 where ignored


def token_scorer(model: Any, logits: Logits) -> Scorer:
    return _keras_scorer(model) if is_keras(model) else _torch_scorer(model, logits)


def _torch_scorer(model: Any, logits: Logits) -> Scorer:
    import torch

    @torch.no_grad()
    def score(batch: Batch) -> np.ndarray:
        tensors = as_tensors(batch, device_of(model))
        flat, targets = logits(model.eval(), tensors).flatten(0, -2), tensors["targets"]
        losses = torch.nn.functional.cross_entropy(flat, targets.flatten(), reduction="none")
        return losses.view(targets.shape).float().cpu().numpy()

    return score


def _keras_scorer(model: Any) -> Scorer:
    from nbhelpers.gpt2.loss import token_losses
    from nbhelpers.system.keras_startup import tensorflow as tf

    @tf.function(reduce_retracing=True, autograph=False)
    def losses(batch: Batch) -> Any:
        return token_losses(batch["targets"], keras_target_logits(model, batch))

    def score(batch: Batch) -> np.ndarray:
        with tf.device(model.weights[0].value.device):
            return np.asarray(losses(batch))

    return score


def mean_loss(score: Callable[[Batch], Any], batch: Batch, rows_at_once: int) -> float:
    """The sum over all targets, divided once. A mean of batch means would vary with batch size."""
    sums = (np.sum(score(part), dtype=float) for part in in_parts(batch, rows_at_once))
    return float(sum(sums) / target_count(batch))


def unigram_loss(token_counts: np.ndarray, batch: Batch) -> float:
    """The loss of a model that ignores context, and knows only how often each token occurs."""
    targets = batch["targets"]
    return float(-log_frequencies(token_counts)[targets[targets != IGNORED]].mean())


def bits_per_byte(nats: float, byte_count: float) -> float:
    """The summed loss spread over the text's bytes, which makes different tokenizers comparable."""
    return float(nats / np.log(2) / byte_count)
