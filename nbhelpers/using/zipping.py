"""Taking a model home from a notebook."""

import html
import sys
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

from nbhelpers.display.markup import Markup
from nbhelpers.system.model_files import model_folder, public_name
from nbhelpers.system.storage import digest, file_digest, written_whole


def download(model: Any) -> Markup:
    """Zip a run's model into the working folder. Colab downloads it, and Jupyter shows a link."""
    folder = getattr(model, "model_folder", None) or model_folder(model)
    files = sorted(file for file in folder.iterdir() if file.is_file())
    # Named by its contents, so it can replace no other model's zip.
    contents = digest([(file.name, file_digest(file)) for file in files])[:6]
    archive = Path(f"{public_name(folder)}-{contents}.zip")
    with written_whole(archive) as partial, zipfile.ZipFile(partial, "w") as zipped:
        for file in files:
            zipped.write(file, f"{archive.stem}/{file.name}")
    if "google.colab" in sys.modules:
        import_module("google.colab.files").download(str(archive))
    size, name = f"({archive.stat().st_size / 1e6:,.1f} MB)", html.escape(archive.name)
    link = f'<a href="{quote(archive.name)}" download="{name}">Download {name}</a> {size}'
    return Markup(link, f"The model is in {archive.name} {size}.")
