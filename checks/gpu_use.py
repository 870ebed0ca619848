"""Fail unless every run in a folder trained on a GPU. A framework that finds none says nothing."""

import argparse
import json
import sys
from pathlib import Path


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args(arguments).folder
    runs = {file.parent: json.loads(file.read_bytes()) for file in folder.rglob("metrics.json")}
    for run, metrics in runs.items():
        print(f"{run}: {metrics['hardware']}")
    if not runs:
        sys.exit(f"{folder} holds no finished run.")
    if not all(metrics["gpu"] for metrics in runs.values()):
        sys.exit("The framework did not use the GPU.")


if __name__ == "__main__":
    main()
