"""Looking inside a language model: what it attends to, and which sentence it prefers."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizerFast

from nbhelpers.corpus.questions import Pair
from nbhelpers.errors import NbhelpersError
from nbhelpers.models.calling import is_keras
from nbhelpers.objectives import permutation
from nbhelpers.system.model_files import longest_input
from nbhelpers.tokenizer.encoding import Encoder


def sentence_score(model: Any, tokenizer: PreTrainedTokenizerFast, sentence: str) -> float:
    """The sum of its tokens' log-probabilities, each asked for as in the model's training."""
    config, encoder = model.config.to_dict(), Encoder(tokenizer, literal=True)
    tokens, frame = encoder.tokens(sentence).ids, encoder.frames[0]
    if not 0 < len(tokens) <= (room := longest_input(config) - frame.special_count):
        raise NbhelpersError(f"A sentence must have from 1 to {room} tokens: {sentence!r:.80}")
    ids = frame.inputs([tokens])["input_ids"]
    places = np.flatnonzero(frame.sources([len(tokens)]) == 0)
    own = np.arange(len(ids)) == places[:, None]  # a row for each token, which marks that token
    if config["model_type"] == "xlnet":  # each token from all the others
        batch = {"input_ids": np.tile(ids, (len(places), 1)), "ranks": own.astype(int)}
        batch |= {"positions": places[:, None], "targets": tokens[:, None]}
        inputs = permutation.stock_inputs(batch)
        del inputs["labels"]
        logits = _logits(model, inputs)[:, 0]
    elif _is_causal(model):  # each from those before it, and the first from a text's start
        start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        logits = _logits(model, {"input_ids": np.append(start, tokens[:-1])[None]})[0]
    elif tokenizer.mask_token_id is not None:  # each hidden in turn
        logits = _logits(model, {"input_ids": np.where(own, tokenizer.mask_token_id, ids)})[own]
    else:
        raise NbhelpersError(f"{type(model).__name__} is no masked, causal or permutation model.")
    logits = logits - logits.max(axis=1, keepdims=True)
    return float((logits[range(len(tokens)), tokens] - np.log(np.exp(logits).sum(axis=1))).sum())


def _is_causal(model: Any) -> bool:
    return is_keras(model) or bool(model.can_generate())


def _logits(model: Any, inputs: Mapping[str, np.ndarray]) -> np.ndarray:
    if is_keras(model):
        return np.asarray(model(inputs["input_ids"]), np.float32)

    import torch  # only now, since a Keras model may be all that can run here

    with torch.no_grad():
        tensors = {name: torch.tensor(x, device=model.device) for name, x in inputs.items()}
        return model.eval()(**tensors).logits.float().cpu().numpy()


def pair_accuracy(
    model: Any, tokenizer: PreTrainedTokenizerFast, probes: Mapping[str, Sequence[Pair]]
) -> dict[str, float]:
    """For each probe, the share of pairs in which the right sentence scores higher."""
    if empty := [name for name, pairs in probes.items() if not pairs]:
        raise NbhelpersError(f"The probe {empty[0]!r} has no pairs.")

    def prefers_right(pair: Pair) -> bool:
        right, wrong = (sentence_score(model, tokenizer, sentence) for sentence in pair)
        return right > wrong

    return {name: sum(map(prefers_right, pairs)) / len(pairs) for name, pairs in probes.items()}


def attention_weights(model: Any, ids: Sequence[int], layer: int = 0) -> np.ndarray:
    """One layer's weights in a PyTorch model, as (heads, tokens, tokens)."""
    import torch

    model = copy.deepcopy(model).eval()
    model.set_attn_implementation("eager")  # the fused kernels never form these weights
    outputs = model(input_ids=torch.tensor([ids], device=model.device), output_attentions=True)
    return outputs.attentions[layer][0].detach().cpu().numpy()
