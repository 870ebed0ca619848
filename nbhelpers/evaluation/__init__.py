"""Scoring a model, which needs no engine and no optimizer."""

from nbhelpers.evaluation.losses import bits_per_byte, mean_loss, token_scorer, unigram_loss

__all__ = ["bits_per_byte", "mean_loss", "token_scorer", "unigram_loss"]
