"""fetch the lessons' data for offline use"""

import argparse
import shutil
from pathlib import Path


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--to", metavar="DIR", help="also copy it here, for NBHELPERS_DATA")


def main(options: argparse.Namespace) -> None:
    from nbhelpers.corpus.downloads import fetch_all, pinned_files
    from nbhelpers.system.hub import SMALL_ENCODER, TRAINED_READER
    from nbhelpers.system.model_files import model_folder
    from nbhelpers.system.storage import written_whole

    pinned = pinned_files()
    copies = fetch_all(pinned)
    print(f"All {len(copies)} files are on this machine, and their hashes are right.")
    models = {name: model_folder(name) for name in (SMALL_ENCODER, TRAINED_READER)}
    print(f"So are the Hub models {' and '.join(models)}.")
    if options.to:
        folder = Path(options.to).expanduser()
        for file, copy in zip(pinned, copies, strict=True):
            with written_whole(folder / file.file) as partial:
                shutil.copyfile(copy, partial)
        for name, source in models.items():
            if not (destination := folder / "models" / name).exists():
                with written_whole(destination) as partial:
                    shutil.copytree(source, partial, copy_function=shutil.copyfile)  # writable
        credits = "".join(f"{file.file}: {file.credit} ({file.licence})\n" for file in pinned)
        credits += "".join(f"models/{n}: https://huggingface.co/{n} (Apache 2.0)\n" for n in models)
        (folder / "nbhelpers-credits.txt").write_text(credits, encoding="utf-8")
        print(f"They are copied to {folder}. To use them, set NBHELPERS_DATA to that folder.")
