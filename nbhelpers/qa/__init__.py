"""Extractive question answering: pointing at the part of a passage that answers a question."""
