"""Looking inside a masked language model: what it attends to, and which sentence it prefers."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedTokenizerFast

from nbhelpers.corpus.questions import Pair


@torch.no_grad()
def sentence_score(model: Any, tokenizer: PreTrainedTokenizerFast, sentence: str) -> float:
    """Hide each token in turn, and add up the log-probabilities of guessing it back."""
    ids = torch.tensor(tokenizer(sentence)["input_ids"], device=model.device)
    places = torch.arange(1, len(ids) - 1, device=model.device)  # all but <s> and </s>
    copies = ids.repeat(len(places), 1)
    copies[places - 1, places] = tokenizer.mask_token_id
    logits = model.eval()(input_ids=copies).logits[places - 1, places]
    return float(logits.log_softmax(-1)[places - 1, ids[places]].sum())


def pair_accuracy(
    model: Any, tokenizer: PreTrainedTokenizerFast, probes: Mapping[str, Sequence[Pair]]
) -> dict[str, float]:
    """For each probe, the share of pairs in which the right sentence scores higher."""

    def prefers_right(pair: Pair) -> bool:
        right, wrong = (sentence_score(model, tokenizer, sentence) for sentence in pair)
        return right > wrong

    return {name: sum(map(prefers_right, pairs)) / len(pairs) for name, pairs in probes.items()}


@torch.no_grad()
def attention_weights(model: Any, ids: Sequence[int], layer: int = 0) -> np.ndarray:
    """One layer's weights as (heads, tokens, tokens)."""
    model = copy.deepcopy(model).eval()
    model.set_attn_implementation("eager")  # the fused kernels never form these weights
    outputs = model(input_ids=torch.tensor([ids], device=model.device), output_attentions=True)
    return outputs.attentions[layer][0].cpu().numpy()
