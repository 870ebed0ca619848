"""What is particular to Google Colab: Drive, and uploads."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from nbhelpers.errors import NbhelpersError

MOUNT = Path("/content/drive")


def keep_runs_on_drive(wanted: bool = True) -> None:
    """Colab wipes its disk when it disconnects. On Drive, a run can be resumed afterwards."""
    runs = str(MOUNT / "MyDrive" / "pretraining-notebooks")
    if wanted:
        drive = _colab("drive", "DRIVE works only in Colab. Here, runs stay on your own disk.")
        drive.mount(str(MOUNT))
        os.environ["NBHELPERS_RUNS"] = runs
        print("Checkpoints and models go to the folder pretraining-notebooks in your Google Drive.")
    elif os.environ.get("NBHELPERS_RUNS") == runs:
        del os.environ["NBHELPERS_RUNS"]


def keep_out_of_drives_bin(folder: Path) -> None:
    """Empty a folder's files before it is deleted, or in the bin they would use up the quota."""
    if folder.parent.resolve().is_relative_to(MOUNT) and not folder.is_symlink():
        for file in folder.iterdir():
            if file.is_file() and not file.is_symlink():  # Drive's shortcuts lead to other files
                file.write_bytes(b"")


def uploaded_files() -> list[Path]:
    files = _colab("files", '"upload" works only in Colab. Give the path of your file.')
    return [Path(name) for name in files.upload()]


def _colab(module: str, refusal: str) -> Any:
    if "google.colab" not in sys.modules:
        raise NbhelpersError(refusal)
    return import_module(f"google.colab.{module}")
