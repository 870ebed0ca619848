"""Looking inside a language model: what it attends to, and which sentence it prefers."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizerFast

from nbhelpers.corpus.questions import Pair
from nbhelpers.evaluation.loaded import Loaded
from nbhelpers.evaluation.pairs import score_probes, sentence_scores


def sentence_score(model: Any, tokenizer: PreTrainedTokenizerFast, sentence: str) -> float:
    """The sum of its tokens' log-probabilities, each asked for as in the model's training."""
    return float(sentence_scores(Loaded.of(model, tokenizer), [sentence])[0])


def pair_accuracy(
    model: Any, tokenizer: PreTrainedTokenizerFast, probes: Mapping[str, Sequence[Pair]]
) -> dict[str, float]:
    """For each probe, the share of pairs in which the right sentence scores higher."""
    figures = score_probes(Loaded.of(model, tokenizer), probes)
    return {name: figure.value for name, figure in figures.items()}


def attention_weights(model: Any, ids: Sequence[int], layer: int = 0) -> np.ndarray:
    """One layer's weights in a PyTorch model, as (heads, tokens, tokens)."""
    import torch

    model = copy.deepcopy(model).eval()
    model.set_attn_implementation("eager")  # the fused kernels never form these weights
    outputs = model(input_ids=torch.tensor([ids], device=model.device), output_attentions=True)
    return outputs.attentions[layer][0].detach().cpu().numpy()
