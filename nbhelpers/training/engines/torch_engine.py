"""A training step in PyTorch."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate.utils import broadcast_object_list
from torch.nn.parallel import DistributedDataParallel

from nbhelpers.batches import Batch, in_parts, take_rows
from nbhelpers.evaluation.losses import mean_loss, token_scorer
from nbhelpers.models.calling import Logits, as_tensors
from nbhelpers.setting_types import TrainingSettings
from nbhelpers.system import torch_hardware as hardware
from nbhelpers.system.machine import keep_freed_memory
from nbhelpers.training.engines import rows_per_part
from nbhelpers.training.engines.cross_entropy import summed_cross_entropy
from nbhelpers.training.engines.torch_optimizers import our_optimizers, users_optimizers


class SummedLoss(torch.nn.Module):
    """A sum and not a mean, so that parts of a batch add up to exactly the whole."""

    def __init__(self, model: torch.nn.Module, target_logits: Logits) -> None:
        super().__init__()
        self.model, self.target_logits = model, target_logits

    def forward(self, batch: Mapping[str, torch.Tensor]) -> torch.Tensor:
        logits = self.target_logits(self.model, batch).flatten(0, -2)
        return summed_cross_entropy(logits, batch["targets"].flatten())


class TorchEngine:
    def __init__(
        self,
        model: Any,
        target_logits: Logits,
        settings: TrainingSettings,
        outputs: int,
        optimizer: Callable[[Any], Any] | None = None,
    ) -> None:
        """`outputs` is how many logits the model gives for a token: its tokens, or its labels."""
        self.settings, self.first_step_compiles = settings, settings.compile
        self.processes, self.device = hardware.join_processes(settings.device)
        self.is_main = self.processes.is_main_process
        count = self.processes.num_processes
        self.part_rows = rows_per_part(settings, count)
        keep_freed_memory()
        self.hardware = hardware.describe(self.device, settings.precision, count)
        precision = self.hardware.precision
        self.dtype = hardware.DTYPES[precision]

        self.model = model.to(self.device)
        self._score = token_scorer(self.model, target_logits)
        self.replica: Any = SummedLoss(self.model, target_logits)
        if count > 1:
            self.replica = DistributedDataParallel(self.replica, find_unused_parameters=True)
        if settings.compile:
            self.replica = torch.compile(self.replica)
        if optimizer:
            self.optimizers = users_optimizers(optimizer, self.model)
        else:
            self.optimizers = our_optimizers(self.model, outputs, settings, precision == "bf16")
        self._peak_rates = [[float(g["lr"]) for g in o.param_groups] for o in self.optimizers]
        # Small gradients underflow in fp16 unless the loss is scaled up first.
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=precision == "fp16")

    def parts(self, batch: Batch, step: int) -> Iterator[Batch]:
        if not self.model.training:
            self.model.train()
        rank, count = self.processes.process_index, self.processes.num_processes
        # Dropout then depends on the step alone, and a resumed run makes the same choices.
        torch.manual_seed(np.random.default_rng([self.settings.seed, step, rank]).integers(2**62))
        parts = list(in_parts(take_rows(batch, slice(rank, None, count)), self.part_rows))
        for part in parts:
            postpone_averaging = count > 1 and part is not parts[-1]
            with self.replica.no_sync() if postpone_averaging else nullcontext():
                yield part

    def forward(self, part: Batch, targets: int) -> torch.Tensor:
        # Gradients are averaged over the processes, so each one's sum counts that many times.
        weight = self.processes.num_processes / targets
        with hardware.computing_in(self.dtype, self.device):
            return self.replica(as_tensors(part, self.device)) * weight

    def backward(self, loss: torch.Tensor) -> torch.Tensor:
        self.scaler.scale(loss).backward()
        return loss.detach()

    def step(self, rate: float) -> None:
        for optimizer, peaks in zip(self.optimizers, self._peak_rates, strict=True):
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                group["lr"] = rate * peak
            self.scaler.step(optimizer)
        self.scaler.update()
        self.model.zero_grad()

    def loss(self, batch: Batch) -> float:
        return mean_loss(self._score, batch, self.part_rows)

    def share[Value](self, value: Value) -> Value:
        return broadcast_object_list([value])[0] if self.processes.num_processes > 1 else value

    def weights(self) -> dict[str, np.ndarray]:
        named = (*self.model.named_parameters(), *self.model.named_buffers())
        return {name: x.detach().to("cpu", copy=True).contiguous().numpy() for name, x in named}

    def set_weights(self, weights: dict[str, np.ndarray]) -> None:
        tensors = {name: torch.tensor(array) for name, array in weights.items()}
        self.model.load_state_dict(tensors, strict=False)  # tied weights are listed once

    def save_state(self, folder: Path) -> None:
        state = {
            "model": self.model.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "scaler": self.scaler.state_dict(),
        }
        torch.save(state, folder / "engine.pt")

    def load_state(self, folder: Path) -> None:
        state = torch.load(folder / "engine.pt", map_location="cpu", weights_only=True)
        self.model.load_state_dict(state["model"])
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])

    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.model.parameters())
