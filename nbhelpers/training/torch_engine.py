"""The PyTorch training loop."""

import re
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from accelerate.utils import broadcast_object_list
from torch.nn.parallel import DistributedDataParallel

from nbhelpers.batches import IGNORED, Batch, in_parts, take_rows, target_count
from nbhelpers.evaluation import mean_loss
from nbhelpers.machine import keep_freed_memory
from nbhelpers.quiet import quiet_transformers
from nbhelpers.settings import TrainingSettings
from nbhelpers.training import torch_hardware as hardware
from nbhelpers.training.muon import Muon
from nbhelpers.training.recipe import ADAM_BETAS, VECTOR_RATE
from nbhelpers.training.task import Pacer, Task, rows_per_part

Logits = Callable[[Any, Mapping[str, torch.Tensor]], torch.Tensor]


class SummedLoss(torch.nn.Module):
    """A sum and not a mean, so that parts of a batch add up to exactly the whole."""

    def __init__(self, model: torch.nn.Module, target_logits: Logits) -> None:
        super().__init__()
        self.model, self.target_logits = model, target_logits

    def forward(self, batch: Mapping[str, torch.Tensor]) -> torch.Tensor:
        logits = self.target_logits(self.model, batch).flatten(0, -2)
        targets = batch["targets"].flatten()
        return F.cross_entropy(logits, targets, ignore_index=IGNORED, reduction="sum")


class TorchEngine:
    def __init__(
        self, model: Any, target_logits: Logits, settings: TrainingSettings, muon: bool = True
    ) -> None:
        self.settings = settings
        self.processes, self.device = hardware.join_processes(settings.device)
        self.is_main = self.processes.is_main_process
        count = self.processes.num_processes
        self.part_rows = rows_per_part(settings, count)
        keep_freed_memory()
        self.hardware = hardware.describe(self.device, settings.precision, count)
        precision = self.hardware.precision
        self.dtype = hardware.DTYPES[precision]

        self.model = model.to(self.device)
        self.summed_loss = SummedLoss(self.model, target_logits)
        self.replica: Any = self.summed_loss
        if count > 1:
            self.replica = DistributedDataParallel(self.summed_loss, find_unused_parameters=True)
        if settings.compile:
            self.replica = torch.compile(self.replica)
        self.optimizers = build_optimizers(
            self.model, settings, bf16=precision == "bf16", muon=muon
        )
        # Small gradients underflow in fp16 unless the loss is scaled up first.
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=precision == "fp16")

    def fit(self, task: Task, pacer: Pacer) -> None:
        while (rate := pacer.next_rate()) is not None:
            step = pacer.step
            loss = self.backward(task.batch(step), step)
            for optimizer in self.optimizers:
                for group in optimizer.param_groups:
                    group["lr"] = rate * self.settings.learning_rate * group.get("share", 1)
                self.scaler.step(optimizer)
            self.scaler.update()
            self.model.zero_grad()
            pacer.step_done(loss)

    def backward(self, batch: Batch, step: int) -> torch.Tensor:
        """The gradient of the whole batch's mean loss, however the batch is divided up."""
        if not self.model.training:
            self.model.train()
        rank, count = self.processes.process_index, self.processes.num_processes
        if self.settings.dropout:
            torch.manual_seed(
                np.random.default_rng([self.settings.seed, step, rank]).integers(2**62)
            )
        # Gradients are averaged over the processes, so each one's sum counts that many times.
        weight = count / max(1, target_count(batch))
        parts = list(in_parts(take_rows(batch, slice(rank, None, count)), self.part_rows))
        total = torch.zeros((), device=self.device)
        for part in parts:
            postpone_averaging = count > 1 and part is not parts[-1]
            with self.replica.no_sync() if postpone_averaging else nullcontext():
                with hardware.computing_in(self.dtype, self.device):
                    loss = self.replica(self._tensors(part)) * weight
                self.scaler.scale(loss).backward()
            total += loss.detach()
        return total

    @torch.no_grad()
    def loss(self, batch: Batch) -> float:
        self.model.eval()
        return mean_loss(
            lambda part: self.summed_loss(self._tensors(part)).item(), batch, self.part_rows
        )

    def _tensors(self, batch: Batch) -> dict[str, torch.Tensor]:
        tensors = {name: torch.from_numpy(np.ascontiguousarray(a)) for name, a in batch.items()}
        if self.device.type == "cuda":  # from pinned memory, a copy does not wait for the GPU
            return {
                k: v.pin_memory().to(self.device, non_blocking=True) for k, v in tensors.items()
            }
        return {name: tensor.to(self.device) for name, tensor in tensors.items()}

    def share[Value](self, value: Value) -> Value:
        return broadcast_object_list([value])[0] if self.processes.num_processes > 1 else value

    def weights(self) -> dict[str, np.ndarray]:
        named = self.model.named_parameters()
        return {name: weight.detach().to("cpu", copy=True).numpy() for name, weight in named}

    @torch.no_grad()
    def set_weights(self, weights: dict[str, np.ndarray]) -> None:
        for name, weight in self.model.named_parameters():
            weight.copy_(torch.tensor(weights[name]))

    def save_state(self, folder: Path) -> None:
        state = {
            "model": self.model.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "scaler": self.scaler.state_dict(),
        }
        torch.save(state, folder / "engine.pt")
        self.model.config.to_json_file(folder / "config.json")  # for going on with --from

    def load_state(self, folder: Path) -> None:
        state = torch.load(folder / "engine.pt", map_location="cpu", weights_only=True)
        self.model.load_state_dict(state["model"])
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])

    def export(self, folder: Path) -> None:
        with quiet_transformers():
            self.model.save_pretrained(folder)

    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.model.parameters())


def build_optimizers(
    model: Any, settings: TrainingSettings, bf16: bool, muon: bool = True
) -> list[torch.optim.Optimizer]:
    """Muon for matrices; AdamW for embeddings and heads, and more gently for biases and norms."""
    kinds: dict[str, list[torch.Tensor]] = {"matrices": [], "embeddings": [], "vectors": []}
    for name, parameter in model.named_parameters():
        if parameter.ndim == 1 or name.endswith("bias"):
            kinds["vectors"].append(parameter)
        else:
            kinds[
                "embeddings" if re.search("emb|classifier|qa_outputs", name) else "matrices"
            ].append(parameter)
    rate, dtype = settings.learning_rate, torch.bfloat16 if bf16 else torch.float32
    groups: list[dict[str, Any]] = [
        {"params": kinds["embeddings"]},
        {"params": kinds["vectors"], "share": VECTOR_RATE},
    ]
    adamw = partial(torch.optim.AdamW, lr=rate, betas=ADAM_BETAS, fused=True)
    for_matrices = partial(Muon, lr=rate, dtype=dtype) if muon else adamw
    return [
        for_matrices(kinds["matrices"], weight_decay=settings.weight_decay),
        adamw(groups, weight_decay=0.0),
    ]
