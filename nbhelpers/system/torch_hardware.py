"""Choosing PyTorch's device, and the fastest precision that it does natively."""

import os
import re
import sys
import warnings
from functools import cache

import torch
from accelerate import PartialState

from nbhelpers.errors import NbhelpersError
from nbhelpers.setting_types import DEVICES, require_choice
from nbhelpers.system.hardware import Hardware
from nbhelpers.system.machine import usable_memory

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda" if _gpu_is_supported() else "cpu"
    return "mps" if torch.mps.is_available() else "cpu"


def chosen_device(device: str = "auto") -> str:
    """What the setting `device` stands for on this machine."""
    require_choice("device", device, DEVICES)
    if device == "auto":
        return best_device()
    if not getattr(torch, device).is_available():
        raise NbhelpersError(f"device is {device!r}, but PyTorch sees no such device here.")
    if device == "cuda" and (fault := gpu_fault()):
        raise NbhelpersError(f"device is 'cuda', but {fault}.")
    return device


def gpu_fault() -> str | None:
    """PyTorch calls a card available even if it holds no code for one so old."""
    built_for = [
        int(n) for n in re.findall(r"(?:sm|compute)_(\d+)", str(torch.cuda.get_arch_list()))
    ]
    with warnings.catch_warnings(action="ignore"):  # its own warning runs to a paragraph
        (major, minor), name = torch.cuda.get_device_capability(), torch.cuda.get_device_name()
    if 10 * major + minor < min(built_for, default=0):
        return f"your {name} is too old for PyTorch {torch.__version__}"
    return None


@cache  # so that it is said once
def _gpu_is_supported() -> bool:
    if fault := gpu_fault():
        print(f"The CPU is used, since {fault}.", file=sys.stderr)
    return not fault


def join_processes(wanted: str) -> tuple[PartialState, torch.device]:
    """This process's place among those that torchrun or accelerate launched, and its device."""
    device = chosen_device(wanted)
    if (wanted, device) == ("auto", "mps") and int(os.environ.get("WORLD_SIZE", "1")) > 1:
        device = "cpu"  # several processes cannot share an Apple GPU
    processes = PartialState(cpu=device == "cpu")
    return processes, processes.device if processes.use_distributed else torch.device(device)


def native_precision(device: torch.device) -> str:
    """Emulated bf16 works, but is many times slower than fp32, so it must not count."""
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    # The first asks the chip. The second asks oneDNN, which ONEDNN_MAX_CPU_ISA can restrict.
    if (
        device.type == "cpu"
        and torch.cpu._is_avx512_bf16_supported()
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    ):
        return "bf16"
    return "fp32"


def computing_in(dtype: torch.dtype, device: torch.device) -> torch.autocast:
    """Mixed precision, or nothing at all for fp32."""
    return torch.autocast(device.type, dtype, enabled=dtype != torch.float32)


def usual() -> Hardware:
    """What a run gets when nothing is chosen."""
    return describe(torch.device(best_device()))


def describe(device: torch.device, precision: str = "auto", processes: int = 1) -> Hardware:
    gpu = "an Apple GPU" if device.type == "mps" else None
    if device.type == "cuda":
        gpu = torch.cuda.get_device_name(device)
    precision = native_precision(device) if precision == "auto" else precision
    return Hardware(precision, gpu, torch.get_num_threads(), processes)


def device_memory(device: str) -> int:
    if chosen_device(device) == "cuda":
        return torch.cuda.get_device_properties().total_memory
    return usable_memory()
