"""Every number that shapes a run, checked before any work starts.

A new setting's default must be what runs did before it existed. Stored runs, which do not mention
it, are then taken to have had that value.
"""

import difflib
import math
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Self, get_args

from nbhelpers.errors import NbhelpersError

SMALLEST_VOCABULARY = 270  # all 256 bytes, and the special tokens

_RANGES = {
    "vocab_size": (SMALLEST_VOCABULARY, 1_000_000),
    "block_size": (4, 8192),
    "seed": (0, 2**32 - 1),
    "dropout": (0, 0.9),
    "weight_decay": (0, 1),
    "embedding_rate": (0, 1000),
    "candidates": (0, 1_000_000),
}
DEVICES = ("auto", "cpu", "cuda", "mps")
USUAL_ARCHITECTURES = {"mlm": "roberta", "clm": "gpt2", "plm": "xlnet"}
_CHOICES = {
    "objective": tuple(USUAL_ARCHITECTURES),
    "framework": ("torch", "tensorflow"),
    "device": DEVICES,
    "precision": ("auto", "bf16", "fp16", "fp32"),
}
MACHINE_SETTINGS = ("accumulation", "device", "precision", "compile")
# These change how the work is carried out and not what is learned, so a run resumes across them.
_MECHANICS = (*MACHINE_SETTINGS, "preset", "hub_megabytes", "shrink_to_fit", "start_from")
SIZES = ("vocab_size", "layers", "width", "heads", "feed_forward")


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """What pretraining and fine-tuning have in common."""

    seed: int = 0
    batch_size: int  # rows in one step, over all devices
    accumulation: int = 1  # each device does its share in this many parts, to save memory
    learning_rate: float
    weight_decay: float = 0.1
    decay_embeddings: bool = False  # weight decay shrinks them too, and not only the matrices
    dropout: float = 0.0
    muon: bool = True  # for the weight matrices; if not, AdamW trains those too
    embedding_rate: float = 1.0  # input embeddings learn at this multiple of it; 0 freezes them

    # Training ends at whichever of these comes first.
    steps: int | None = None
    minutes: float | None = None
    passes: float | None = None

    device: str = "auto"
    precision: str = "auto"
    compile: bool = False  # torch.compile, whose minute or so only a long GPU run can win back

    chosen: tuple[str, ...] = field(default=(), compare=False, repr=False)  # by name, by the user

    def __post_init__(self) -> None:
        for name, kind in self.types().items():
            object.__setattr__(self, name, _checked(name, getattr(self, name), kind))
        if self.batch_size % self.accumulation:
            raise NbhelpersError(
                f"batch_size ({self.batch_size}) must be a multiple of "
                f"accumulation ({self.accumulation})."
            )
        if self.steps is self.minutes is self.passes is None:
            raise NbhelpersError("Training needs an end: set steps, minutes or passes.")

    @classmethod
    def types(cls) -> dict[str, Any]:
        return {each.name: each.type for each in fields(cls) if each.compare}

    @classmethod
    def changed(cls, usual: dict[str, Any], changes: dict[str, Any]) -> Self:
        """The usual values with some changes. A change of None keeps the usual value."""
        known = list(cls.types())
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
        return cls(**usual | changes, chosen=tuple(changes))

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.types()}

    def identity(self) -> dict[str, Any]:
        """The settings that make one run different from another. A model's place is not one."""
        return {name: value for name, value in self.values().items() if name not in _MECHANICS}

    def defaults(self) -> dict[str, Any]:
        return stored_defaults(self.values()) | _defaults_of(type(self))


@dataclass(frozen=True, kw_only=True)
class Settings(TrainingSettings):
    objective: str
    architecture: str  # a model_type of transformers
    framework: str
    preset: str
    start_from: str | None = None  # a model folder or Hub name; None means from scratch
    shrink_to_fit: bool = True  # let `prepare` choose smaller sizes for a small corpus

    vocab_size: int  # at most: a small corpus may run out of things to merge
    block_size: int
    hub_megabytes: float = 50  # how much of a Hub data set is read
    validation_tokens: int = 400_000  # at most this many are scored
    target_rate: float = 0.15  # the share of tokens to predict, in masked and permutation LM
    candidates: int = 0  # a training step scores about this many tokens; 0 scores them all

    layers: int
    width: int
    heads: int
    feed_forward: int
    head_start: bool = True  # begin from counts of tokens and pairs, and looking at neighbours

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width % self.heads or self.width // self.heads < 8 or self.width % 2:
            raise NbhelpersError(
                f"width ({self.width}) must be even, and a multiple of heads ({self.heads}) "
                "that gives each head 8 dimensions or more."
            )
        if self.target_rate > 1:
            raise NbhelpersError(f"target_rate is a share, at most 1, not {self.target_rate}.")
        if self.framework not in ("torch", usual_framework(self.architecture)):
            raise NbhelpersError(
                f"Only gpt2 runs in TensorFlow. For {self.architecture}, framework must be torch."
            )


def stored_defaults(request: dict[str, Any]) -> dict[str, Any]:
    """What a stored run had, for any setting that its request does not mention."""
    if "objective" not in request:
        return _defaults_of(TrainingSettings)
    usual = USUAL_ARCHITECTURES[request["objective"]]
    return _defaults_of(Settings) | {"architecture": usual, "framework": usual_framework(usual)}


def _defaults_of(kind: type[TrainingSettings]) -> dict[str, Any]:
    known = (each for each in fields(kind) if each.compare and each.default is not MISSING)
    return {each.name: each.default for each in known if each.name not in _MECHANICS}


def usual_framework(architecture: str) -> str:
    return "tensorflow" if architecture == "gpt2" else "torch"


def from_text(text: str) -> Any:
    """A value typed on a command line: a number, true, false or none if it reads as one."""
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def as_text(value: Any) -> str:
    """A setting's value, as it is shown."""
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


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
