"""The network. Layers carry the names of OpenAI's weights, so checkpoints map one to one."""

from typing import Any

import keras
import tensorflow as tf
from keras import layers, ops

from nbhelpers.gpt2.config import ACTIVATIONS, Config

Tensor = Any
Cache = tuple[Tensor, Tensor]  # a layer's keys and values: (rows, heads, places, size)


def causal_mask(new: int, places: int, seen: int = 0) -> Tensor:
    """Where each of `new` tokens, which follow `seen` others, may look: at itself, and earlier."""
    return ops.arange(new)[:, None] + seen >= ops.arange(places)


class Attention(layers.Layer):
    def __init__(self, config: Config, **options: Any) -> None:
        super().__init__(**options)
        self.heads, self.size = config.n_head, config.n_embd // config.n_head
        self.c_attn = _dense(3 * config.n_embd, "c_attn", config, self)  # query, key and value
        self.c_proj = _dense(config.n_embd, "c_proj", config, self)
        self.dropout = layers.Dropout(config.attn_pdrop, dtype=self.dtype_policy)

    def call(self, x: Tensor, rows: int, cache: Cache | None, seen: int) -> tuple[Tensor, Cache]:
        projected = ops.reshape(self.c_attn(x), (rows, -1, 3, self.heads, self.size))
        query, key, value = ops.unstack(ops.transpose(projected, (2, 0, 3, 1, 4)), 3)
        if cache is not None:  # one new token takes its place after those already seen
            here = ops.arange(cache[0].shape[2])[:, None] == seen
            key, value = ops.where(here, key, cache[0]), ops.where(here, value, cache[1])

        scores = ops.matmul(query * self.size**-0.5, ops.swapaxes(key, 2, 3))
        visible = causal_mask(ops.shape(query)[2], ops.shape(key)[2], seen)
        scores += ops.cast(ops.where(visible, 0.0, float("-inf")), scores.dtype)
        mixed = ops.matmul(self.dropout(tf.nn.softmax(scores)), value)

        joined = ops.reshape(ops.swapaxes(mixed, 1, 2), (-1, self.heads * self.size))
        return self.c_proj(joined), (key, value)


class FeedForward(layers.Layer):
    def __init__(self, config: Config, **options: Any) -> None:
        super().__init__(**options)
        self.c_fc = _dense(config.n_inner or 4 * config.n_embd, "c_fc", config, self)
        self.c_proj = _dense(config.n_embd, "c_proj", config, self)
        self.activation = ACTIVATIONS[config.activation_function]

    def call(self, x: Tensor) -> Tensor:
        return self.c_proj(self.activation(self.c_fc(x)))


class Block(layers.Layer):
    def __init__(self, config: Config, **options: Any) -> None:
        super().__init__(**options)
        self.ln_1, self.ln_2 = _norm("ln_1", config, self), _norm("ln_2", config, self)
        self.attn = Attention(config, name="attn", dtype=self.dtype_policy)
        self.mlp = FeedForward(config, name="mlp", dtype=self.dtype_policy)
        self.dropout = layers.Dropout(config.resid_pdrop, dtype=self.dtype_policy)

    def call(self, x: Tensor, rows: int, cache: Cache | None, seen: int) -> tuple[Tensor, Cache]:
        gathered, cache = self.attn(self.ln_1(x), rows=rows, cache=cache, seen=seen)
        x = x + self.dropout(gathered)
        x = x + self.dropout(self.mlp(self.ln_2(x)))
        return x, cache


class GPT2(keras.Model):
    """Maps ids of shape (rows, tokens) to logits of shape (rows, tokens, vocabulary)."""

    def __init__(self, config: Config, **options: Any) -> None:
        super().__init__(**{"name": "gpt2"} | options)
        self.config = config
        self.wte = _embedding(config.vocab_size, "wte", config, self)
        self.wpe = _embedding(config.n_positions, "wpe", config, self)
        self.dropout = layers.Dropout(config.embd_pdrop, dtype=self.dtype_policy)
        self.blocks = [
            Block(config, name=f"h.{number}", dtype=self.dtype_policy)
            for number in range(config.n_layer)
        ]
        self.ln_f = _norm("ln_f", config, self)
        self(ops.zeros((1, 1), "int32"))  # Keras makes the weights at the first call

    def call(self, ids: Tensor, candidates: Tensor = None) -> Tensor:
        """Given `candidates`, it computes the logits of those tokens alone."""
        if (ids.shape[1] or 0) > self.config.n_positions:  # a GPU's lookup would not complain
            raise ValueError(f"This model reads at most {self.config.n_positions} tokens at once.")
        logits = self.head(self.read(ids)[0], candidates)
        return ops.reshape(logits, (*ops.shape(ids), ops.shape(logits)[1]))

    def read(
        self, ids: Tensor, caches: list[Cache] | None = None, seen: int = 0
    ) -> tuple[Tensor, list[Cache]]:
        """A vector for each token. With the caches of `seen` earlier ones, it takes just one."""
        rows, tokens = ops.shape(ids)
        x = self.dropout(self.wte(ids) + self.wpe(ops.arange(tokens) + seen))
        x = ops.reshape(x, (-1, self.config.n_embd))  # one tall matrix multiplies fastest
        filled = []
        for number, block in enumerate(self.blocks):
            x, cache = block(x, rows=rows, cache=caches and caches[number], seen=seen)
            filled.append(cache)
        return self.ln_f(x), filled

    def head(self, x: Tensor, candidates: Tensor = None) -> Tensor:
        """The head is tied: a token's logit is how well the vector matches its embedding."""
        table = self.wte.embeddings if candidates is None else self.wte(candidates)
        return tf.matmul(x, ops.cast(table, x.dtype), transpose_b=True)

    def get_config(self) -> dict[str, Any]:
        return {"config": self.config.to_dict(), "dtype": self.dtype_policy.name}

    @classmethod
    def from_config(cls, saved: dict[str, Any]) -> "GPT2":
        return cls(Config.from_dict(saved["config"]), dtype=saved["dtype"])


keras.saving.register_keras_serializable("nbhelpers")(GPT2)  # for model.save("name.keras")


def _dense(units: int, name: str, config: Config, parent: layers.Layer) -> layers.Dense:
    # Outputs that are added to the running vector start smaller, the more of them there are.
    shrink = (2 * config.n_layer) ** -0.5 if name == "c_proj" else 1
    start = keras.initializers.RandomNormal(stddev=config.initializer_range * shrink)
    return layers.Dense(units, kernel_initializer=start, name=name, dtype=parent.dtype_policy)


def _embedding(count: int, name: str, config: Config, parent: layers.Layer) -> layers.Embedding:
    start = keras.initializers.RandomNormal(stddev=config.initializer_range)
    return layers.Embedding(count, config.n_embd, start, name=name, dtype=parent.dtype_policy)


def _norm(name: str, config: Config, parent: layers.Layer) -> layers.LayerNormalization:
    epsilon = config.layer_norm_epsilon
    return layers.LayerNormalization(epsilon=epsilon, name=name, dtype=parent.dtype_policy)
