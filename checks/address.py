"""Set the public address, which pyproject.toml holds, in every badge and first cell."""

import argparse
import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
UNPUBLISHED = re.compile(rb"^The project has no public address yet.*?\r?\n\r?\n", re.M | re.S)


def address(root: Path = ROOT) -> str:
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    return str(project["urls"]["Repository"].removeprefix("https://github.com/"))


def pages(root: Path = ROOT) -> list[Path]:
    patterns = ("README.md", "docs/*.md", "notebooks/*.ipynb", "pyproject.toml")
    return [file for pattern in patterns for file in sorted(root.glob(pattern))]


def set_address(new: str, root: Path = ROOT) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*/[\w.-]+", new, re.A) or new.endswith(".git"):
        raise SystemExit(f"Expected a GitHub repository as OWNER/NAME, not {new!r}.")
    in_links = re.compile(rb"(github\.com/|/github/|/v2/gh/)" + re.escape(address(root).encode()))
    for file in pages(root):
        content = in_links.sub(rb"\g<1>" + new.encode(), file.read_bytes())
        file.write_bytes(UNPUBLISHED.sub(b"", content))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", metavar="OWNER/NAME")
    set_address(parser.parse_args().repository)
