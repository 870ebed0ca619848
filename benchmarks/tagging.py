"""Part-of-speech accuracy from a pretrained model, from random weights and from two baselines."""

import argparse
import contextlib
import io
import statistics

from nbhelpers.tagging import materials
from nbhelpers.tagging.scoring import baseline_tags, score_tags
from nbhelpers.tagging.tagger import train_tagger


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: lesson 01's, as in lesson 04")
    start = parser.parse_args().model or materials.esperberto("workshop")
    train, test = materials.treebank()
    print(materials.origin(start))
    for name, suffix in (("most frequent tag", 0), ("with suffixes", 3)):
        scores = score_tags([each.tags for each in test], baseline_tags(train, test, suffix))
        print(f"{name:18} {scores.accuracy:.1%}")
    for name, pretrained in (("random weights", False), ("pretrained", True)):
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            runs = [
                train_tagger(start, train, test, pretrained=pretrained, seed=s) for s in range(3)
            ]
        each = [run.metrics["scores"]["accuracy"] for run in runs]
        print(f"{name:18} {statistics.mean(each):.1%} ({min(each):.1%} to {max(each):.1%})")


if __name__ == "__main__":
    main()
