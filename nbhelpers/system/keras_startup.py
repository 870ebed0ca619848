"""What has to be settled before TensorFlow and Keras first run."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nbhelpers.errors import NbhelpersError
from nbhelpers.system.versions import require

require("tensorflow")

# Without memory growth, TensorFlow takes the whole card at its first use.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # faults still arrive as Python exceptions
if "keras" not in sys.modules:
    os.environ["KERAS_BACKEND"] = "tensorflow"


@contextmanager
def _without_banners() -> Iterator[None]:
    """TensorFlow's C++ writes its first lines before it has read the log level."""
    stderr = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


with _without_banners():
    import keras
    import tensorflow

# Newer GPUs would round float32 products to 10 bits, and scores would not match other machines'.
tensorflow.config.experimental.enable_tensor_float_32_execution(False)

if keras.backend.backend() != "tensorflow":
    raise NbhelpersError(
        f"Keras is already running on {keras.backend.backend()}, and this GPT-2 needs TensorFlow. "
        "Restart Python, and import nbhelpers.gpt2 before keras."
    )
