"""Finding the lessons, in a clone or in an installed package."""

import os
import re
import sys
from pathlib import Path

from nbhelpers.errors import NbhelpersError
from nbhelpers.system.versions import NEEDED_BY, lacking, shipped


def lessons() -> list[Path]:
    """Not the copies that Jupyter and papermill leave beside them, with `-` or `.` in the name."""
    found = shipped("notebooks/*.ipynb")
    return [file for file in found if re.fullmatch(r"\d\d_\w+", file.stem)]


def framework_of(lesson: Path) -> str:
    return "tensorflow" if "tensorflow" in lesson.stem else "torch"


def runnable_lessons() -> list[Path]:
    """Those whose framework is installed. It says what the others need."""
    missing = {extra: advice for extra in NEEDED_BY if (advice := lacking(extra))}
    for advice in missing.values():
        print(advice, file=sys.stderr)
    return [lesson for lesson in lessons() if framework_of(lesson) not in missing]


def find_notebook(name: str | os.PathLike[str]) -> Path:
    """A path, or a lesson by its number or name: `1`, `01`, `esperberto`, `01_esperberto`."""
    if Path(name).is_file():
        return Path(name)
    for lesson in lessons():
        number, title = lesson.stem.split("_", 1)
        if str(name) in (number, number.lstrip("0"), title, lesson.stem, lesson.name):
            return lesson
    known = ", ".join(lesson.stem for lesson in lessons())
    raise NbhelpersError(f"There is no notebook {str(name)!r}. The lessons are: {known}.")
