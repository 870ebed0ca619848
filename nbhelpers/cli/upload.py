"""send a model folder to the Hugging Face Hub"""

import argparse


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a run folder or a model folder")
    parser.add_argument("repository", metavar="OWNER/NAME")
    parser.add_argument("--public", action="store_true", help="default: private")


def main(options: argparse.Namespace) -> None:
    from nbhelpers.uploading import upload

    print(f"Uploaded to {upload(options.folder, options.repository, public=options.public)}")
