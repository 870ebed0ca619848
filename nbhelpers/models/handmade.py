"""Lesson 08's transformer. It holds the weights, and the learner's functions do the work."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from nbhelpers.setting_types import Settings


@dataclass(frozen=True)
class Functions:
    attention: Callable[..., Tensor]
    causal_mask: Callable[[int], Tensor]
    block: Callable[..., Tensor]


class Layer(nn.Module):
    def __init__(self, settings: Settings, functions: Functions) -> None:
        super().__init__()
        width, wider = settings.width, settings.feed_forward
        self.heads, self.functions = settings.heads, functions
        self.norm_1, self.norm_2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query_key_value, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, wider), nn.ReLU(), nn.Linear(wider, width)
        )

    def attend(self, x: Tensor) -> Tensor:
        rows, tokens, width = x.shape
        made = self.query_key_value(x).view(rows, tokens, 3, self.heads, -1)
        query, key, value = made.permute(2, 0, 3, 1, 4)  # each is (rows, heads, tokens, size)
        visible = self.functions.causal_mask(tokens).to(x.device)
        gathered = self.functions.attention(query, key, value, visible)
        return self.mix(gathered.transpose(1, 2).reshape(rows, tokens, width))  # join the heads


class Transformer(nn.Module):
    def __init__(
        self,
        settings: Settings,
        attention: Callable[..., Tensor],
        causal_mask: Callable[[int], Tensor],
        block: Callable[..., Tensor],
    ) -> None:
        super().__init__()
        torch.manual_seed(settings.seed)
        self.functions = Functions(attention, causal_mask, block)
        self.tokens = nn.Embedding(settings.vocab_size, settings.width)
        self.places = nn.Embedding(settings.block_size, settings.width)
        self.layers = nn.ModuleList(Layer(settings, self.functions) for _ in range(settings.layers))
        self.norm = nn.LayerNorm(settings.width)
        self.output = nn.Linear(settings.width, settings.vocab_size, bias=False)
        for table in (self.tokens, self.places):  # PyTorch's own start is too large to learn fast
            nn.init.normal_(table.weight, std=0.1)

    def forward(self, ids: Tensor) -> Tensor:
        x = self.tokens(ids) + self.places.weight[: ids.shape[1]]
        for layer in self.layers:
            x = self.functions.block(x, layer)
        return self.output(self.norm(x))
