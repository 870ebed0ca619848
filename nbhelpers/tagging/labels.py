"""What each token learns to say about its word."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nbhelpers.tagging.spans import OUTSIDE, are_span_tags, place_and_kind


@dataclass(frozen=True)
class Labels:
    """A word's first token learns B-NOUN and its others I-NOUN, so a pipeline can join them."""

    tags: tuple[str, ...]
    # Runs that record no `labels` put the tag on one token of each word, and O on the others.
    on_one_token: bool = False

    @cached_property
    def mark_spans(self) -> bool:
        return are_span_tags(self.tags)

    def of(self, tag: str) -> tuple[str, str]:
        """The labels of a word's first token, and of the rest."""
        if self.on_one_token or tag == OUTSIDE:
            return tag, OUTSIDE
        if self.mark_spans:
            return tag, f"I-{place_and_kind(tag)[1]}".removesuffix("-")
        return f"B-{tag}", f"I-{tag}"

    @cached_property
    def numbers(self) -> dict[str, int]:
        firsts, rests = zip(*map(self.of, self.tags), strict=True)
        return {label: number for number, label in enumerate(dict.fromkeys(firsts + rests))}

    def to_config(self) -> dict[str, Any]:
        if self.on_one_token:
            return {"word_tags": None, "word_tag_count": len(self.tags)}
        return {"word_tags": list(self.tags)}


def readings(config: Any) -> tuple[list[str], np.ndarray]:
    """Any tagger's tags and, for each, which of the model's labels count towards it."""
    names = [config.id2label[number] for number in range(len(config.id2label))]
    if not getattr(config, "word_tags", None):
        tags = names[: getattr(config, "word_tag_count", None)]
        return tags, np.eye(len(tags), len(names))
    labels = Labels(tuple(config.word_tags))
    counted = [[tag] if labels.mark_spans else labels.of(tag) for tag in labels.tags]
    return list(labels.tags), np.array([[name in each for name in names] for each in counted])
