"""Fail unless every run in a folder trained on a GPU. A framework that finds none says nothing."""

import argparse
import json
import sys
from pathlib import Path


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args(arguments).folder
    used = {
        file.parent: json.loads(file.read_bytes())["hardware"]
        for file in folder.rglob("metrics.json")
    }
    for run, hardware in used.items():
        print(f"{run}: {hardware}")
    if not used:
        sys.exit(f"{folder} holds no finished run.")
    if any("CPU thread" in hardware for hardware in used.values()):
        sys.exit("The framework did not use the GPU.")


if __name__ == "__main__":
    main()
