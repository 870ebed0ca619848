"""A training step in Keras, on TensorFlow."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from nbhelpers.batches import IGNORED, Batch, in_parts, take_rows
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation.losses import mean_loss, token_scorer
from nbhelpers.gpt2 import GPT2, next_token_loss
from nbhelpers.gpt2.weights import named_weights
from nbhelpers.models.calling import keras_target_logits
from nbhelpers.setting_types import TrainingSettings
from nbhelpers.system import keras_hardware as hardware
from nbhelpers.system.keras_startup import keras
from nbhelpers.system.keras_startup import tensorflow as tf
from nbhelpers.training.engines import rows_per_part
from nbhelpers.training.engines.keras_optimizers import our_optimizer


@dataclass
class Deferred:
    """A batch whose loss is known only once its step has been taken."""

    part: Batch
    targets: Any
    loss: float = math.nan

    def __radd__(self, _zero: float) -> Self:
        return self

    def __float__(self) -> float:
        return self.loss


class KerasEngine:
    """Of our GPT-2, it trains a copy in mixed precision on all devices, and scores in float32.

    Any other model is trained as it is, on one device.
    """

    is_main = first_step_compiles = True

    def __init__(
        self,
        model: Any,
        settings: TrainingSettings,
        is_ours: bool = True,
        optimizer: Callable[[Any], Any] | None = None,
    ) -> None:
        self._model = model
        devices = hardware.choose_devices(settings.device)[: None if is_ours else 1]
        self.part_rows = rows_per_part(settings, len(devices))
        self.hardware = hardware.describe(devices, settings.precision if is_ours else "fp32")
        precision = self.hardware.precision

        self._device = devices[0].name
        self._strategy = tf.distribute.MirroredStrategy(devices) if len(devices) > 1 else None
        with self._strategy.scope() if self._strategy else tf.device(self._device):
            policy = hardware.POLICIES[precision]
            self.learner = GPT2(model.config, dtype=policy) if is_ours else model
            _copy_weights(model, self.learner)
            if optimizer:
                self.optimizer = _checked(optimizer(self.learner))
            else:
                self.optimizer = our_optimizer(self.learner, settings, bf16=precision == "bf16")
            # Small gradients underflow in fp16 unless the loss is scaled up first.
            scaling = keras.optimizers.LossScaleOptimizer if precision == "fp16" else None
            self._scaled = scaling(self.optimizer) if scaling else self.optimizer
            self._scaled.build(self.learner.trainable_weights)
        self._peak_rate = float(self.optimizer.learning_rate.numpy())
        # On a CPU, XLA's matrix products are slower than TensorFlow's, so it gets only the loss.
        self.uses_xla = bool(self.hardware.gpu) and not self._strategy
        self._loss_and_gradients = self._on_each_device(self._differentiate)
        self._add = self._on_each_device(lambda *lists: list(map(tf.add, *lists)))
        self._apply = self._on_each_device(self._move_weights)
        self._gradients: list[Any] = []
        # In one graph, a layer's update can run beside the backward pass, which saves a tenth.
        self._in_one_graph = settings.accumulation == 1 and not self._strategy
        self._whole_step = self._on_each_device(self._differentiate_and_move)
        self._deferred: Deferred | None = None
        self._score = token_scorer(model, keras_target_logits)

    @property
    def model(self) -> Any:
        _copy_weights(self.learner, self._model)
        return self._model

    def parts(self, batch: Batch, step: int) -> Iterator[Batch]:
        return in_parts(batch, self.part_rows * self.hardware.devices)

    def forward(self, part: Batch, targets: int) -> Any:
        """The loss comes with its gradient: TensorFlow is fast only if one graph makes both."""
        if self._in_one_graph:
            return Deferred(part, np.float32(targets))
        if self._strategy:
            count, whole = self.hardware.devices, part
            part = self._strategy.experimental_distribute_values_from_function(
                lambda at: take_rows(whole, slice(at.replica_id_in_sync_group, None, count))
            )
        return self._loss_and_gradients(part, np.float32(targets))

    def backward(self, loss: Any) -> Any:
        if isinstance(loss, Deferred):
            self._deferred = loss
            return loss
        value, *gradients = loss
        self._gradients = self._add(self._gradients, gradients) if self._gradients else gradients
        return float(self._strategy.reduce("sum", value, None) if self._strategy else value)

    def step(self, rate: float) -> None:
        self.optimizer.learning_rate.assign(rate * self._peak_rate)
        if waiting := self._deferred:
            waiting.loss = float(self._whole_step(waiting.part, waiting.targets))
        else:
            self._apply(self._gradients)
        self._gradients, self._deferred = [], None

    def _differentiate_and_move(self, part: Batch, targets: Any) -> Any:
        loss, *gradients = self._differentiate(part, targets)
        self._move_weights(gradients)
        return loss

    def _differentiate(self, part: Batch, targets: Any) -> list[Any]:
        share = tf.math.count_nonzero(part["targets"] != IGNORED, dtype=tf.float32) / targets
        with tf.GradientTape() as tape:
            logits = keras_target_logits(self.learner, part, training=True)
            loss = next_token_loss(part["targets"], logits) * share
            scaled = self._scaled.scale_loss(loss)
        weights = [weight.value for weight in self.learner.trainable_weights]
        gradients = tape.gradient(scaled, weights, unconnected_gradients="zero")
        return [loss, *map(tf.convert_to_tensor, gradients)]

    def _move_weights(self, gradients: list[Any]) -> None:
        if self.hardware.precision == "fp16":
            gradients = [gradients[0] + _nan_if_any_overflowed(gradients), *gradients[1:]]
        self._scaled.apply(gradients, self.learner.trainable_weights)

    def _on_each_device(self, function: Callable[..., Any]) -> Any:
        def run(*arguments: Any) -> Any:
            if self._strategy:
                return self._strategy.run(function, arguments)
            return function(*arguments)

        graph = tf.function(run, jit_compile=self.uses_xla or None, autograph=False)

        def placed(*arguments: Any) -> Any:
            with tf.device(None if self._strategy else self._device):
                return graph(*arguments)

        return placed

    def loss(self, batch: Batch) -> float:
        _copy_weights(self.learner, self._model)
        return mean_loss(self._score, batch, min(self.part_rows, 8))

    def share[Value](self, value: Value) -> Value:
        return value

    def _named_weights(self) -> dict[str, Any]:
        """By role and order, since Keras numbers its own names as a process goes on."""
        if self.learner is not self._model:
            return named_weights(self.learner)
        return {f"weight.{number}": each for number, each in enumerate(self.learner.weights)}

    def weights(self) -> dict[str, np.ndarray]:
        return {name: weight.numpy() for name, weight in self._named_weights().items()}

    def set_weights(self, weights: dict[str, np.ndarray]) -> None:
        for name, weight in self._named_weights().items():
            weight.assign(weights[name])

    def _state(self) -> Iterator[tuple[str, Any]]:
        yield from self._named_weights().items()
        groups = {
            "optimizer": self.optimizer.variables,
            "dropout": self.learner.non_trainable_variables,
        }
        for role, variables in groups.items():
            yield from ((f"{role}.{number}", each) for number, each in enumerate(variables))

    def save_state(self, folder: Path) -> None:
        arrays = {name: np.asarray(variable.numpy()) for name, variable in self._state()}
        save_file(arrays, folder / "engine.safetensors")

    def load_state(self, folder: Path) -> None:
        arrays = load_file(folder / "engine.safetensors")
        for name, variable in self._state():
            variable.assign(arrays[name])

    def parameter_count(self) -> int:
        return int(self._model.count_params())


def _checked(optimizer: Any) -> Any:
    if not isinstance(optimizer, keras.Optimizer):
        raise NbhelpersError(
            f"This model is in Keras, so optimizer(model) must return a Keras optimizer, not "
            f"{optimizer!r}. For GPT-2 in PyTorch, choose framework='torch'."
        )
    if not isinstance(optimizer.learning_rate, keras.Variable):
        raise NbhelpersError("Give the optimizer a plain learning rate: our schedule scales it.")
    return optimizer


def _nan_if_any_overflowed(gradients: list[Any]) -> Any:
    """Keras skips a step whose gradients overflowed, but looks only at the first device's."""
    finite = tf.reduce_all([tf.reduce_all(tf.math.is_finite(each)) for each in gradients])
    return tf.distribute.get_replica_context().all_reduce("sum", tf.where(finite, 0.0, np.nan))


def _copy_weights(source: Any, destination: Any) -> None:
    if source is not destination:
        for theirs, ours in zip(source.weights, destination.weights, strict=True):
            ours.assign(theirs.value)
