"""Cross-entropy over the vocabulary, which in a small model is the costliest single operation."""

from typing import Any

import tensorflow as tf

from nbhelpers.batches import IGNORED


def next_token_loss(targets: Any, logits: Any) -> Any:
    """The mean surprise at the targets. They are already shifted: nothing is shifted here."""
    targets = tf.reshape(tf.cast(targets, tf.int32), [-1])

    @tf.custom_gradient
    def loss_of(flat: Any) -> Any:
        loss, gradient = _loss_and_gradient(targets, flat)
        return loss, lambda upstream: gradient * tf.cast(upstream, gradient.dtype)

    count = tf.maximum(1.0, tf.math.count_nonzero(targets != IGNORED, dtype=tf.float32))
    return loss_of(tf.reshape(logits, [-1, logits.shape[-1]])) / count


def token_losses(targets: Any, logits: Any) -> Any:
    """For scoring: the surprise at each target, and 0 where there is none."""
    # Not compiled: texts come in many lengths, and XLA would start again for each.
    log_chances = tf.nn.log_softmax(tf.cast(logits, tf.float32))
    right = tf.gather(log_chances, tf.maximum(targets, 0), batch_dims=2)
    return tf.where(targets == IGNORED, 0.0, -right)


@tf.function(jit_compile=True, autograph=False)
def _loss_and_gradient(targets: Any, logits: Any) -> tuple[Any, Any]:
    """Together and compiled, these take a few passes over the logits instead of a dozen."""
    scored = tf.cast(targets != IGNORED, tf.float32)[:, None]
    centred = tf.cast(logits, tf.float32)
    centred -= tf.reduce_max(centred, axis=1, keepdims=True)
    weights = tf.exp(centred)
    total = tf.reduce_sum(weights, axis=1, keepdims=True)
    right = tf.gather(centred, tf.maximum(targets, 0)[:, None], batch_dims=1)
    gradient = (weights / total - tf.one_hot(targets, logits.shape[1])) * scored
    return tf.reduce_sum((tf.math.log(total) - right) * scored), tf.cast(gradient, logits.dtype)
