"""Helpers for the pretraining notebooks. Data flows one way through the package:

    corpus -> tokenizer -> blocks -> objectives -> training -> evaluation -> model folder

Importing it loads neither PyTorch nor TensorFlow.
"""

__version__ = "0.1.0"
