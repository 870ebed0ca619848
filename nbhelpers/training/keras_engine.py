"""Training in Keras: `fit` takes the steps, and a callback ties it to the schedule."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from safetensors.numpy import load_file, save_file

from nbhelpers.batches import Batch
from nbhelpers.evaluation import mean_loss
from nbhelpers.gpt2 import GPT2, Config, next_token_loss, save_gpt2
from nbhelpers.gpt2.data import batches_of_steps
from nbhelpers.gpt2.loss import summed_loss
from nbhelpers.gpt2.weights import named_weights
from nbhelpers.settings import Settings
from nbhelpers.storage import write_json
from nbhelpers.training import keras_hardware as hardware
from nbhelpers.training import recipe
from nbhelpers.training.task import Pacer, Task, rows_per_part

_MOST_STEPS = 2**31 - 1  # the data set's length: it is the callback that ends a run


class Learner(GPT2):
    """GPT-2 with a training step that can work through its batch in parts."""

    def __init__(self, config: Config, parts: int, **options: Any) -> None:
        super().__init__(config, **options)
        self.parts = parts

    def train_step(self, data: tuple[Any, Any]) -> dict[str, Any]:
        def add_part(totals: list[Any], part: list[Any]) -> list[Any]:
            return [a + b for a, b in zip(totals, self._loss_and_gradients(*part), strict=True)]

        if self.parts == 1:
            loss, *gradients = self._loss_and_gradients(*data)
        else:
            parts = [tf.reshape(x, (self.parts, -1, x.shape[1])) for x in data]
            zeros = [tf.zeros(()), *(tf.zeros(weight.shape) for weight in self.trainable_weights)]
            loss, *gradients = tf.foldl(add_part, parts, zeros, parallel_iterations=1)
        if self.compute_dtype == "float16":
            gradients[0] += _nan_if_any_overflowed(gradients)
        self.optimizer.apply_gradients(zip(gradients, self.trainable_weights, strict=True))
        return {"loss": loss}

    def _loss_and_gradients(self, inputs: Any, targets: Any) -> list[Any]:
        with tf.GradientTape() as tape:
            loss = next_token_loss(targets, self(inputs, training=True)) / self.parts
            # Gradients are summed over the devices.
            scaled = self.optimizer.scale_loss(loss / self.distribute_strategy.num_replicas_in_sync)
        return [loss, *map(tf.convert_to_tensor, tape.gradient(scaled, self.trainable_weights))]


def _nan_if_any_overflowed(gradients: list[Any]) -> Any:
    """Keras skips a step whose gradients overflowed, but looks only at the first device's."""
    finite = tf.reduce_all([tf.reduce_all(tf.math.is_finite(each)) for each in gradients])
    return tf.distribute.get_replica_context().all_reduce("sum", tf.where(finite, 0.0, np.nan))


class Paced(keras.callbacks.Callback):
    def __init__(self, pacer: Pacer, optimizer: Any, peak_rate: float) -> None:
        super().__init__()
        self.pacer, self.optimizer, self.peak_rate = pacer, optimizer, peak_rate

    def prepare_step(self) -> bool:
        """Set the coming step's learning rate, or return False if there is to be no such step."""
        if (rate := self.pacer.next_rate()) is not None:
            self.optimizer.learning_rate.assign(rate * self.peak_rate)
        return rate is not None

    def on_train_batch_end(self, batch: int, logs: dict[str, float]) -> None:
        if batch == 0:  # seconds of building the graph, which would swallow a timed warm-up
            self.pacer.restart_clock()
        self.pacer.step_done(logs["loss"])
        self.model.stop_training = not self.prepare_step()


class KerasEngine:
    """It trains a copy in mixed precision on all devices, and scores and saves in float32."""

    is_main = True

    def __init__(self, model: GPT2, settings: Settings) -> None:
        self.settings, self._model = settings, model
        devices = hardware.choose_devices(settings.device)
        self.part_rows = rows_per_part(settings, len(devices))
        self.hardware = hardware.describe(devices, settings.precision)
        precision = self.hardware.precision

        self._device = devices[0].name
        several = len(devices) > 1
        strategy = tf.distribute.MirroredStrategy(devices) if several else None
        with strategy.scope() if strategy else tf.device(self._device):
            policy = hardware.POLICIES[precision]
            self.learner = Learner(model.config, settings.accumulation, dtype=policy)
            self.optimizer = build_optimizer(settings, bf16=precision == "bf16")
            # On a CPU, XLA's matrix products are slower than oneDNN's, so it gets only the loss.
            whole_step = bool(self.hardware.gpu) and not several
            self.learner.compile(self.optimizer, jit_compile=whole_step)
            self.learner.optimizer.build(self.learner.trainable_weights)
        _copy_weights(model, self.learner)
        self._summed_loss = tf.function(
            lambda inputs, targets: summed_loss(targets, model(inputs)),
            [tf.TensorSpec((None, None), tf.int64)] * 2,
            autograph=False,
        )

    @property
    def model(self) -> GPT2:
        _copy_weights(self.learner, self._model)
        return self._model

    def fit(self, task: Task, pacer: Pacer) -> None:
        callback = Paced(pacer, self.optimizer, self.settings.learning_rate)
        if callback.prepare_step():
            batches = batches_of_steps(task.batch, pacer.step, _MOST_STEPS)
            with tf.device(self._device):
                self.learner.fit(batches, callbacks=[callback], shuffle=False, verbose=0)

    def loss(self, batch: Batch) -> float:
        def summed(part: Batch) -> float:
            return float(self._summed_loss(part["input_ids"], part["targets"]))

        _copy_weights(self.learner, self._model)
        with tf.device(self._device):
            return mean_loss(summed, batch, min(self.part_rows, 8))

    def share[Value](self, value: Value) -> Value:
        return value

    def weights(self) -> dict[str, np.ndarray]:
        return {name: weight.numpy() for name, weight in named_weights(self.learner).items()}

    def set_weights(self, weights: dict[str, np.ndarray]) -> None:
        for name, weight in named_weights(self.learner).items():
            weight.assign(weights[name])

    def _state(self) -> Iterator[tuple[str, Any]]:
        """Named by role and order, since Keras numbers its own names as a process goes on."""
        yield from named_weights(self.learner).items()
        groups = {
            "optimizer": self.optimizer.variables,
            "dropout": self.learner.non_trainable_variables,
        }
        for role, variables in groups.items():
            yield from ((f"{role}.{number}", each) for number, each in enumerate(variables))

    def save_state(self, folder: Path) -> None:
        arrays = {name: np.asarray(variable.numpy()) for name, variable in self._state()}
        save_file(arrays, folder / "engine.safetensors")
        write_json(folder / "config.json", self._model.config.to_dict())  # for going on with --from

    def load_state(self, folder: Path) -> None:
        arrays = load_file(folder / "engine.safetensors")
        for name, variable in self._state():
            variable.assign(arrays[name])

    def export(self, folder: Path) -> None:
        save_gpt2(self.model, folder)

    def parameter_count(self) -> int:
        return int(self._model.count_params())


class MuonInBf16(keras.optimizers.Muon):
    """Making an update orthogonal needs little precision, and in fp32 takes a quarter of a step."""

    def zeropower_via_newtonschulz5(self, x: Any, steps: int) -> Any:
        rough = super().zeropower_via_newtonschulz5(tf.cast(x, tf.bfloat16), steps)
        return tf.cast(rough, x.dtype)


def build_optimizer(settings: Settings, bf16: bool) -> keras.optimizers.Optimizer:
    """Muon for the weight matrices. Keras's own version hands everything else to AdamW."""
    return (MuonInBf16 if bf16 else keras.optimizers.Muon)(
        settings.learning_rate,
        *recipe.ADAM_BETAS,
        weight_decay=settings.weight_decay,
        adam_weight_decay=0.0,
        momentum=recipe.MOMENTUM,
        ns_steps=recipe.NEWTON_SCHULZ_STEPS,
        rms_rate=recipe.MUON_SIZE,
        adam_lr_ratio=1.6,
    )


def _copy_weights(source: GPT2, destination: GPT2) -> None:
    for theirs, ours in zip(source.weights, destination.weights, strict=True):
        ours.assign(theirs.value)
