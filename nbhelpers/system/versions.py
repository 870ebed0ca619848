"""What is installed, beside the versions that the tests run on."""

import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from nbhelpers.errors import NbhelpersError

PYTHONS = ("3.13", "3.14", "3.15")
TENSORFLOW_PYTHON = (3, 14)  # the newest that it has a build for
# The optional libraries, each with the extra that installs it.
EXTRAS = {
    "torch": "torch",
    "accelerate": "torch",
    "tensorflow": "tensorflow",
    "keras": "tensorflow",
}
NEEDED_BY = {"torch": "All lessons but 02 need", "tensorflow": "Lesson 02 and clm need"}
# The libraries that the lessons lean on most. Reports name these first.
MAIN = (*EXTRAS, "transformers", "tokenizers", "datasets", "huggingface_hub", "numpy", "matplotlib")
_ALSO_CALLED = {"tensorflow": ("tensorflow-cpu",)}


def shipped(pattern: str) -> list[Path]:
    """Files from the top of a clone. A wheel carries them inside the package."""
    package = Path(__file__).parent.parent
    return sorted((package / "shipped").glob(pattern)) or sorted(package.parent.glob(pattern))


def tested(stack: str = "pinned") -> dict[str, str]:
    """The versions of the `pinned` stack, or of the oldest one, the `floor`."""
    from packaging.requirements import Requirement  # only now: `make` imports this file first

    [file] = shipped({"pinned": "constraints.txt", "floor": "constraints-floor.txt"}[stack])
    lines = (line.partition("#")[0].strip() for line in file.read_text("utf-8").splitlines())
    pins = map(Requirement, filter(None, lines))
    here = (pin for pin in pins if not pin.marker or pin.marker.evaluate())
    return {pin.name: str(pin.specifier).removeprefix("==") for pin in here}


def lacking(extra: str) -> str | None:
    """One sentence on how to get an extra's libraries, or None if they are here."""
    if all(find_spec(name) for name in EXTRAS if EXTRAS[name] == extra):
        return None
    if extra == "tensorflow" and (notice := too_new_for_tensorflow()):
        return notice
    return f'{NEEDED_BY[extra]} {extra}: in the project\'s folder, run pip install ".[{extra}]"'


def too_new_for_tensorflow() -> str | None:
    if sys.version_info[:2] <= TENSORFLOW_PYTHON:
        return None
    needed, here = ("{}.{}".format(*each) for each in (TENSORFLOW_PYTHON, sys.version_info))
    return f"Lesson 02 and clm need Python {needed}, since TensorFlow has no build for {here} yet."


def require(extra: str) -> None:
    if advice := lacking(extra):
        raise NbhelpersError(advice)


def installed(name: str) -> str | None:
    """The version, less any mark of its build such as `+cpu`."""
    for each in (name, *_ALSO_CALLED.get(name, ())):
        for distribution in metadata.distributions(name=each):
            return distribution.version.partition("+")[0]
    return None


def differences() -> str:
    """The first suspects, when something that passed on the pinned stack fails."""
    pinned = tested()
    found = {name: installed(name) for name in (*MAIN, *pinned)}
    changed = [
        f"{name} {version} (pinned: {pinned[name]})"
        for name, version in found.items()
        if version not in (None, pinned[name])
    ]
    if not changed:
        return "No installed package differs from its pinned version."
    return f"Packages that differ from their pinned versions: {', '.join(changed)}."
