"""Our recipe, from Keras's own optimizers."""

from typing import Any

from nbhelpers.errors import NbhelpersError
from nbhelpers.setting_types import TrainingSettings
from nbhelpers.system.keras_startup import keras
from nbhelpers.training.engines import recipe

ADAM_RATE = 1.6  # beside Muon, AdamW learns at this multiple of the learning rate


class MuonInBf16(keras.optimizers.Muon):
    """Making an update orthogonal needs little precision, and in fp32 takes a quarter of a step."""

    def zeropower_via_newtonschulz5(self, x: Any, steps: int) -> Any:
        rough = super().zeropower_via_newtonschulz5(keras.ops.cast(x, "bfloat16"), steps)
        return keras.ops.cast(rough, x.dtype)


def our_optimizer(model: Any, settings: TrainingSettings, bf16: bool) -> Any:
    """Muon for the weight matrices. Keras's own version hands everything else to AdamW."""
    if settings.embedding_rate != 1:
        raise NbhelpersError("embedding_rate works only in PyTorch: choose framework='torch'.")
    if settings.muon:
        optimizer = (MuonInBf16 if bf16 else keras.optimizers.Muon)(
            settings.learning_rate,
            *recipe.ADAM_BETAS,
            weight_decay=settings.weight_decay,
            adam_weight_decay=settings.weight_decay * ADAM_RATE,
            momentum=recipe.MOMENTUM,
            ns_steps=recipe.NEWTON_SCHULZ_STEPS,
            rms_rate=recipe.MUON_SIZE,
            adam_lr_ratio=ADAM_RATE,
        )
    else:
        optimizer = keras.optimizers.AdamW(
            settings.learning_rate, settings.weight_decay, *recipe.ADAM_BETAS
        )
    kept = [w for w in model.weights if not _decays(w, settings)]
    optimizer.exclude_from_weight_decay(kept)
    return optimizer


def _decays(weight: Any, settings: TrainingSettings) -> bool:
    is_embedding = "embedding" in weight.path.lower()  # which is how Keras's Muon knows them too
    return weight.ndim > 1 and (settings.decay_embeddings or not is_embedding)
