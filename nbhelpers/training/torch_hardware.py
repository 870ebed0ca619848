"""Choosing PyTorch's device, and the fastest precision that it does natively."""

import os

import torch
from accelerate import PartialState

from nbhelpers.errors import NbhelpersError
from nbhelpers.hardware import Hardware

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}


def best_device() -> str:
    return next(name for name in ("cuda", "mps", "cpu") if getattr(torch, name).is_available())


def join_processes(device: str) -> tuple[PartialState, torch.device]:
    """This process's place among those that torchrun or accelerate launched, and its device."""
    if device == "auto":
        several = int(os.environ.get("WORLD_SIZE", "1")) > 1  # which cannot share an Apple GPU
        device = "cpu" if several and best_device() == "mps" else best_device()
    if not getattr(torch, device).is_available():
        raise NbhelpersError(f"device is {device!r}, but PyTorch sees no such device here.")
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
