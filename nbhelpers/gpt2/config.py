"""GPT-2's sizes and options, under the names that its config.json uses."""

from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any

import keras

from nbhelpers.errors import NbhelpersError

_TANH_GELU = partial(keras.ops.gelu, approximate=True)
ACTIVATIONS = {
    "gelu_new": _TANH_GELU,
    "gelu_pytorch_tanh": _TANH_GELU,
    "gelu": partial(keras.ops.gelu, approximate=False),
    "relu": keras.ops.relu,
}

# Each of these changes what the model computes, and only the value given here is implemented.
FIXED_OPTIONS = {
    "model_type": "gpt2",
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "reorder_and_upcast_attn": False,
    "add_cross_attention": False,
    "tie_word_embeddings": True,
    "is_causal": True,
    "pruned_heads": {},
    "quantization_config": None,
    "auto_map": None,
}
_OTHER_NAMES = {
    "hidden_size": "n_embd",
    "max_position_embeddings": "n_positions",
    "num_attention_heads": "n_head",
    "num_hidden_layers": "n_layer",
}


@dataclass(frozen=True)
class Config:
    """The defaults are those of the original 124M model, as in transformers."""

    vocab_size: int = 50257
    n_positions: int = 1024
    n_embd: int = 768
    n_layer: int = 12
    n_head: int = 12
    n_inner: int | None = None  # None means four times n_embd
    activation_function: str = "gelu_new"
    layer_norm_epsilon: float = 1e-5
    initializer_range: float = 0.02
    embd_pdrop: float = 0.1
    attn_pdrop: float = 0.1
    resid_pdrop: float = 0.1
    bos_token_id: int | None = 50256
    eos_token_id: int | None = 50256
    pad_token_id: int | None = None

    def __post_init__(self) -> None:
        if self.activation_function not in ACTIVATIONS:
            raise NbhelpersError(
                f"activation_function={self.activation_function!r} is not implemented. "
                f"These are: {', '.join(ACTIVATIONS)}."
            )

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Config":
        for name, implemented in FIXED_OPTIONS.items():
            if saved.get(name, implemented) != implemented:
                raise NbhelpersError(
                    f"The checkpoint sets {name}={saved[name]!r}, which this GPT-2 does not "
                    f"implement. It handles only {name}={implemented!r}."
                )
        saved = saved | {ours: saved[name] for name, ours in _OTHER_NAMES.items() if name in saved}
        return cls(**{f.name: saved[f.name] for f in fields(cls) if f.name in saved})

    def to_dict(self) -> dict[str, Any]:
        return {"model_type": "gpt2", "architectures": ["GPT2LMHeadModel"], **asdict(self)}
