"""Choosing TensorFlow's devices, and the fastest precision that they do natively."""

import os
import re
from pathlib import Path
from typing import Any

from nbhelpers.errors import NbhelpersError
from nbhelpers.system.hardware import Hardware
from nbhelpers.system.keras_startup import tensorflow as tf
from nbhelpers.system.machine import usable_cores

POLICIES = {"bf16": "mixed_bfloat16", "fp16": "mixed_float16", "fp32": "float32"}


def choose_devices(device: str) -> list[Any]:
    """Every logical device of the chosen kind. Several share each batch through tf.distribute."""
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise NbhelpersError(
            "torchrun and accelerate launch PyTorch. Start clm once: it uses every GPU it can see."
        )
    gpus = tf.config.list_logical_devices("GPU")
    if device in ("cuda", "mps") and not gpus:
        raise NbhelpersError(f"device is {device!r}, but TensorFlow sees no GPU here.")
    return list(gpus if gpus and device != "cpu" else tf.config.list_logical_devices("CPU"))


def on_device(device: str) -> Any:
    """A context for what the setting `device` stands for. Outside one, TensorFlow takes a GPU."""
    return tf.device(choose_devices(device)[0].name)


def native_precision(device: Any) -> str:
    """Emulated bf16 works, but is many times slower than fp32, so it must not count."""
    if device.device_type == "GPU":
        capability = _gpu_details().get("compute_capability", (0, 0))
        return "bf16" if capability >= (8, 0) else "fp16" if capability >= (7, 0) else "fp32"
    flags = Path("/proc/cpuinfo")
    chip_has_it = flags.is_file() and b"avx512_bf16" in flags.read_bytes()
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA", "DEFAULT").upper()
    allowed = re.search("DEFAULT|ALL|BF16|FP16|AMX|AVX10", limit)
    onednn = os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0"
    return "bf16" if chip_has_it and allowed and onednn else "fp32"


def usual() -> Hardware:
    """What a run gets when nothing is chosen."""
    return describe(choose_devices("auto"))


def describe(devices: list[Any], precision: str = "auto") -> Hardware:
    gpu = _gpu_details().get("device_name", "a GPU") if devices[0].device_type == "GPU" else None
    precision = native_precision(devices[0]) if precision == "auto" else precision
    return Hardware(precision, gpu, usable_cores(), len(devices))


def _gpu_details() -> dict[str, Any]:
    card = tf.config.get_visible_devices("GPU")[0]
    return dict(tf.config.experimental.get_device_details(card))
