"""Every number that shapes a run, checked before any work starts."""

import difflib
import math
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from numbers import Integral, Real
from typing import Any, Self, get_args

from nbhelpers.errors import NbhelpersError
from nbhelpers.presets import PRESET_NAMES, PRESETS

SMALLEST_VOCABULARY = 270  # all 256 bytes, and the special tokens

_RANGES = {
    "vocab_size": (SMALLEST_VOCABULARY, 1_000_000),
    "block_size": (4, 8192),
    "seed": (0, 2**32 - 1),
    "dropout": (0, 0.9),
    "weight_decay": (0, 1),
}
DEVICES = ("auto", "cpu", "cuda", "mps")
_CHOICES = {"device": DEVICES, "precision": ("auto", "bf16", "fp16", "fp32")}
# These change how the work is carried out and not what is learned, so a run resumes across them.
_MECHANICS = (
    *("accumulation", "device", "precision", "compile"),
    *("preset", "hub_megabytes", "shrink_to_fit"),
)
SIZES = ("vocab_size", "layers", "width", "heads", "feed_forward")


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """What pretraining and fine-tuning have in common."""

    seed: int = 0
    batch_size: int  # rows in one step, over all devices
    accumulation: int = 1  # each device does its share in this many parts, to save memory
    learning_rate: float
    weight_decay: float = 0.1
    dropout: float = 0.0

    # Training ends at whichever of these comes first.
    steps: int | None = None
    minutes: float | None = None
    passes: float | None = None

    device: str = "auto"
    precision: str = "auto"
    compile: bool = False  # torch.compile, whose minute or so only a long GPU run can win back

    def __post_init__(self) -> None:
        for field in fields(self):
            checked = _checked(field.name, getattr(self, field.name), field.type)
            object.__setattr__(self, field.name, checked)
        if self.batch_size % self.accumulation:
            raise NbhelpersError(
                f"batch_size ({self.batch_size}) must be a multiple of "
                f"accumulation ({self.accumulation})."
            )
        if self.steps is self.minutes is self.passes is None:
            raise NbhelpersError("Training needs an end: set steps, minutes or passes.")

    @classmethod
    def changed(cls, usual: dict[str, Any], changes: dict[str, Any]) -> Self:
        """The usual values with some changes. A change of None keeps the usual value."""
        known = [field.name for field in fields(cls)]
        for name in changes.keys() - set(known):
            similar = difflib.get_close_matches(name, known, n=1) or known
            raise NbhelpersError(
                f"There is no setting {name!r}. Did you mean {', '.join(similar)}?"
            )
        changes = {name: value for name, value in changes.items() if value is not None}
        if "steps" in changes and "minutes" in changes:
            raise NbhelpersError("Give steps or minutes, not both.")
        if "steps" in changes:
            usual = usual | {"minutes": None, "passes": None}  # exactly that many
        if changes.keys() & {"minutes", "passes"}:
            usual = usual | {"steps": None}
        return cls(**usual | changes)

    def identity(self) -> dict[str, Any]:
        """The settings that make one run different from another. A model's place is not one."""
        return {k: v for k, v in asdict(self).items() if k not in (*_MECHANICS, "start_from")}


@dataclass(frozen=True, kw_only=True)
class Settings(TrainingSettings):
    objective: str
    preset: str
    start_from: str | None = None  # a model folder or Hub name; None means from scratch
    shrink_to_fit: bool = True  # let `prepare` choose smaller sizes for a small corpus

    vocab_size: int  # at most: a small corpus may run out of things to merge
    block_size: int
    hub_megabytes: float = 50  # how much of a Hub data set is read
    validation_tokens: int = 400_000  # at most this many are scored
    target_rate: float = 0.15  # the share of tokens to predict, in masked and permutation LM

    layers: int
    width: int
    heads: int
    feed_forward: int
    head_start: bool = True  # begin knowing token frequencies, and looking at neighbours

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width % self.heads or self.width // self.heads < 8 or self.width % 2:
            raise NbhelpersError(
                f"width ({self.width}) must be even, and a multiple of heads ({self.heads}) "
                "that gives each head 8 dimensions or more."
            )
        if self.target_rate > 1:
            raise NbhelpersError(f"target_rate is a share, at most 1, not {self.target_rate}.")


def choose_settings(objective: str, preset: str | None = None, **changes: Any) -> Settings:
    """A preset's settings, with any changes. A change of None keeps the preset's value.

    With no preset, NBHELPERS_PRESET names it, or else it is `workshop`.
    """
    preset = preset or os.environ.get("NBHELPERS_PRESET") or "workshop"
    require_choice("objective", objective, tuple(PRESETS))
    require_choice("preset", preset, PRESET_NAMES)
    usual = {"objective": objective, "preset": preset, **PRESETS[objective][preset]}
    given = {name: value for name, value in changes.items() if value is not None}
    if given.keys() & {*SIZES, "block_size", "batch_size"}:
        usual["shrink_to_fit"] = False  # whoever chooses a size gets that size
    if "start_from" in given:
        from nbhelpers.continuing import continued_settings, starting_point

        changes["start_from"] = given["start_from"] = starting_point(given["start_from"])
        usual |= continued_settings(objective, preset, given)
    return Settings.changed(usual, changes)


def from_text(text: str) -> Any:
    """A value typed on a command line: a number, true, false or none if it reads as one."""
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise NbhelpersError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def _checked(name: str, value: Any, annotation: Any) -> Any:
    """The value as its declared type, so that 3 and 3.0 minutes are the same run."""
    kind, *optional = get_args(annotation) or [annotation]
    if value is None and optional:
        return None
    if name in _CHOICES:
        require_choice(name, value, _CHOICES[name])
    accepted, described = {
        int: (Integral, "a whole number"),
        float: (Real, "a number"),
        bool: (bool, "True or False"),
        str: (str, "text"),
    }[kind]
    if not isinstance(value, accepted) or (isinstance(value, bool) and kind is not bool):
        raise NbhelpersError(f"{name} must be {described}, not {value!r}.")
    value = kind(value)
    if name in _RANGES:
        lowest, highest = _RANGES[name]
        if not lowest <= value <= highest:
            raise NbhelpersError(f"{name} must be from {lowest:,} to {highest:,}, not {value}.")
    elif kind in (int, float) and not 0 < value < math.inf:
        raise NbhelpersError(f"{name} must be above 0 and finite, not {value}.")
    return value
