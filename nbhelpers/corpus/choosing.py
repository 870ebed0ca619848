"""Where lesson 07's text comes from: a path, an upload to Colab, or an example."""

from itertools import islice
from pathlib import Path

from nbhelpers.colab import uploaded_files
from nbhelpers.corpus import practice
from nbhelpers.corpus.downloads import fetch, or_else_offline, pinned_files
from nbhelpers.system.storage import cached_folder, file_digest

EXAMPLE_BOOK = "esperanto/17482-0.txt"  # Alice in Wonderland


def chosen_files(choice: str | None) -> list[str | Path]:
    """`None` is one small book, and "upload" opens Colab's dialog. All else is passed on."""
    if choice == "upload" and not Path(choice).exists():
        return [*uploaded_files()]
    if choice is not None:
        return [choice]
    [book] = (file for file in pinned_files() if file.file == EXAMPLE_BOOK)
    notice = "There is no connection, so the example is synthetic Esperanto instead of a book."
    return [or_else_offline(lambda: fetch(book), _synthetic_book, notice)]


def _synthetic_book() -> Path:
    name = "practice (synthetic).txt"

    def write(folder: Path) -> None:
        (folder / name).write_text("\n".join(islice(practice.documents(), 1500)), encoding="utf-8")

    return cached_folder("examples", file_digest(Path(practice.__file__))[:16], write) / name
