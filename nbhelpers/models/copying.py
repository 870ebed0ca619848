"""A head start for Llama: two heads that together continue whatever the text has said before.

After "Emerald City ... Emerald", the best guess is "City". Transformers learn this by themselves,
as an *induction head* (Olsson and others, 2022), but small ones take long over it. Here each token
gets a random code. A head in the first layer notes at every place the code of the token before. A
head in the second looks for places whose note equals its own code, and votes for the token there.
"""

from typing import Any

import torch
import torch.nn.functional as F

from nbhelpers.models import rotary

CODE_SHARE = 0.15  # of each embedding's variance
LOOK_BACK_SCORE, MATCH_SCORE = 20.0, 9.0  # what each head gives its place, before the softmax
VOTE = 1.0  # about what a match adds to a logit; training soon learns when to trust it more


def code_size(config: Any) -> int:
    """Half a head: its slow half, whose rotation hardly changes over a block. 0 with no room."""
    size: int = config.head_dim // 4 * 2
    return size if config.num_hidden_layers >= 2 and 6 * size <= config.hidden_size else 0


def add_copying_heads(model: Any) -> None:
    """They use the first 3 x `code_size` dimensions, which embeddings and head must leave empty."""
    config, size = model.config, code_size(model.config)
    own, note, vote = (slice(part * size, (part + 1) * size) for part in range(3))
    embeddings, same = model.model.embed_tokens.weight, torch.eye(size)
    codes = F.normalize(torch.randn(len(embeddings), size))
    embeddings[:, own] = codes * embeddings[0].norm() * (CODE_SHARE / (1 - CODE_SHARE)) ** 0.5
    usual_value = embeddings[0].square().mean().sqrt()  # what a layer's norm divides by
    code_length = (config.hidden_size * CODE_SHARE) ** 0.5  # after that norm

    first, second = (layer.self_attn for layer in model.model.layers[:2])
    head = slice(config.head_dim)
    for attention, written in ((first, note), (second, vote)):
        for projection in (attention.q_proj, attention.k_proj, attention.v_proj):
            projection.weight[head], projection.bias[head] = 0, 0
        attention.v_proj.weight[:size, own] = same
        attention.o_proj.weight[written, :size] = same * usual_value

    theta = config.rope_parameters["rope_theta"]
    looking_back = rotary.neighbour_biases(config, theta, (-1,), LOOK_BACK_SCORE)
    first.q_proj.bias[head], first.k_proj.bias[head] = (bias[head] for bias in looking_back)
    slow = torch.arange(config.head_dim).view(2, -1)[:, -size // 2 :].flatten()
    gain = (MATCH_SCORE * config.head_dim**0.5) ** 0.5 / code_length
    second.q_proj.weight[slow, own] = second.k_proj.weight[slow, note] = gain * same
    model.lm_head.weight[:, vote] = codes * VOTE / code_length
