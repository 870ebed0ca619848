"""What is installed, beside the versions that the tests run on."""

from importlib import metadata
from pathlib import Path

# The optional libraries, each with the extra that installs it.
EXTRAS = {
    "torch": "torch",
    "accelerate": "torch",
    "tensorflow": "tensorflow",
    "keras": "tensorflow",
}
# The libraries that the lessons lean on most. Reports name these first.
MAIN = (*EXTRAS, "transformers", "tokenizers", "datasets", "huggingface_hub", "numpy", "matplotlib")
_ALSO_CALLED = {"tensorflow": ("tensorflow-cpu",)}


def shipped(pattern: str) -> list[Path]:
    """Files from the top of a clone. A wheel carries them inside the package."""
    package = Path(__file__).parent
    return sorted((package / "shipped").glob(pattern)) or sorted(package.parent.glob(pattern))


def tested(stack: str = "pinned") -> dict[str, str]:
    """The versions of the `pinned` stack, or of the oldest one, the `floor`."""
    [file] = shipped({"pinned": "constraints.txt", "floor": "constraints-floor.txt"}[stack])
    pins = (line.partition("==") for line in file.read_text("utf-8").splitlines())
    return {name: version for name, is_pin, version in pins if is_pin}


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
