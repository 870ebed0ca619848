"""Refusing a model that cannot fit. The figures are lower bounds, so nothing that fits is."""

import os

from nbhelpers.errors import NbhelpersError
from nbhelpers.setting_types import Settings
from nbhelpers.system.machine import usable_memory

BYTES_A_WEIGHT = 12  # the weight, its gradient, and the optimizer's momentum


def check_fit(settings: Settings, vocab_size: int) -> None:
    """From the sizes alone, so that it can come before any other work."""
    width, layers = settings.width, settings.layers
    weights = vocab_size * width + layers * width * (4 * width + 2 * settings.feed_forward)
    check_weights_fit(weights, settings)
    # Half precision, for what the backward pass needs of each layer, and of the logits.
    scored = 1 if settings.objective == "clm" else settings.target_rate
    a_token = 2 * (layers * (6 * width + settings.feed_forward) + 2 * scored * vocab_size)
    tokens = settings.batch_size // settings.accumulation * settings.block_size
    devices = int(os.environ.get("WORLD_SIZE", "1"))
    needed = BYTES_A_WEIGHT * weights + a_token * tokens / devices
    _check(weights, needed, settings, "Raise accumulation, or lower batch_size or block_size.")


def check_weights_fit(weights: int, settings: Settings) -> None:
    _check(weights, BYTES_A_WEIGHT * weights, settings, "Choose a smaller model.")


def _check(weights: int, needed: float, settings: Settings, advice: str) -> None:
    room = usable_memory()
    if settings.framework == "torch":
        from nbhelpers.system.torch_hardware import device_memory

        room = device_memory(settings.device)
    if needed > room:
        raise NbhelpersError(
            f"A model of {weights:,} parameters needs over {needed / 1e9:,.1f} GB to train like "
            f"this, and there are {room / 1e9:,.1f} GB. {advice}"
        )
