"""See that a folder holds a virtual environment of this Python, or say why it cannot.

`make` runs this before anything is installed, and with a Python that may be too old.
"""

import platform
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

OLDEST_PYTHON = (3, 13)
ONLINE = "Open the lessons in Colab or Binder, which need no installing"


def obstacle(system: str, macos: str, python: tuple[int, ...]) -> str:
    """Why pip would find no PyTorch here, if it would not. `system` is as sysconfig gives it."""
    if python < OLDEST_PYTHON:
        return "Python 3.13 or newer is needed. Install 3.14, and run this again."
    if system.startswith("macosx") and system.endswith("x86_64"):
        return (
            f"PyTorch is no longer built for Intel Macs. {ONLINE}. "
            "If this Mac has an Apple chip, install a Python that is built for it."
        )
    if macos and int(macos.split(".")[0]) < 14:
        return (
            f"The pinned PyTorch needs macOS 14. {ONLINE}, update macOS, or take an older "
            'PyTorch: in an environment of Python 3.14, run pip install ".[torch,tensorflow,dev]"'
        )
    if system == "win-arm64":
        return f"PyTorch is not on PyPI for Windows on Arm. {ONLINE}, or install the x64 Python."
    return ""


def is_of_this_python(folder: Path) -> bool:
    ask = [str(folder / "bin/python"), "-c", "import pip, sys; print(sys.version_info[:2])"]
    try:
        return subprocess.check_output(ask, text=True).strip() == str(sys.version_info[:2])
    except (OSError, subprocess.CalledProcessError):
        return False


def main(folder: Path) -> None:
    # One build of Python for macOS serves both chips, so only `machine` tells which is running.
    system = sysconfig.get_platform().replace("universal2", platform.machine())
    if fault := obstacle(system, platform.mac_ver()[0], sys.version_info[:2]):
        sys.exit(fault)
    if not is_of_this_python(folder):
        print(f"Building {folder} with Python {platform.python_version()}.", flush=True)
        is_an_environment = (folder / "pyvenv.cfg").is_file()  # nothing else is ever emptied
        venv.create(folder, clear=is_an_environment, symlinks=True, with_pip=True)

    from nbhelpers.system.versions import too_new_for_tensorflow

    if notice := too_new_for_tensorflow():
        print(notice)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
