"""GPT-2 in plain Keras 3 on TensorFlow, with weights that transformers reads and writes."""

from nbhelpers.system import keras_startup  # noqa: F401  (it has to run before Keras is imported)

# isort: split
from nbhelpers.gpt2.config import Config
from nbhelpers.gpt2.data import to_tf_dataset
from nbhelpers.gpt2.generation import generate, generate_ids
from nbhelpers.gpt2.loss import next_token_loss
from nbhelpers.gpt2.model import GPT2
from nbhelpers.gpt2.weights import load_gpt2, save_gpt2

__all__ = [
    "GPT2",
    "Config",
    "generate",
    "generate_ids",
    "load_gpt2",
    "next_token_loss",
    "save_gpt2",
    "to_tf_dataset",
]
