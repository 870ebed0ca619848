"""Helpers for the pretraining notebooks. Data flows one way through the package:

    corpus -> tokenizer -> blocks -> objectives -> training -> evaluation -> model folder

Importing it loads neither PyTorch nor TensorFlow.
"""

import os
from importlib.util import find_spec

from nbhelpers.system.machine import limit_threads

__version__ = "0.3.0"

limit_threads()
if not find_spec("torch"):  # transformers would warn of that, though only its tokenizers are used
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
