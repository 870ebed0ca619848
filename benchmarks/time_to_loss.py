"""Do we reach a held-out loss k times sooner than a tuned stock model of the same size?

We train for --minutes, and the peer for k times that with its own completed schedule. If its best
seed's loss is still clearly above that of our worst, we were at least k times sooner. Our time
includes making the head start and building any graph.
"""

import argparse
import importlib
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import peers
from benchmarks.jobs import measured, prepared
from nbhelpers.evaluation import unigram_loss
from nbhelpers.models import architecture_of
from nbhelpers.system.storage import read_json, write_json
from nbhelpers.training.budget import Budget
from nbhelpers.training.setting_up import set_up, validation_batch
from nbhelpers.training.trials import compile_step, trial

WINNERS = Path(__file__).with_name("winners.json")


class Row(NamedTuple):
    objective: str
    ours: str


ROWS = {
    "modernbert": Row("mlm", "modernbert"),
    "gpt2": Row("clm", "gpt2"),
    "roberta": Row("mlm", "roberta"),
    "xlnet": Row("plm", "xlnet"),
    "keras-hub": Row("clm", "gpt2"),
}
NOISE = 0.02  # two runs of one choice can differ by this much
BLOCK = 128  # of the validation rows, so no peer's can be longer
LARGER = {"layers": 4, "width": 384, "heads": 6, "feed_forward": 768, "learning_rate": 2.5e-3}
OTHER_CORPUS = {"mlm": "wikitext-2", "plm": "wikitext-2", "clm": "esperanto"}
CORPUS = {"mlm": "esperanto", "plm": "esperanto", "clm": "wikitext-2"}
CONDITIONS = ("avx2", "one-core", "larger", "other-corpus")


def one_run(
    who: str, objective: str, seconds: float, changes: dict[str, Any], choice: dict[str, Any]
) -> dict[str, float]:
    data, settings = prepared(objective, **{"corpus": CORPUS[objective]} | changes)
    validation = validation_batch(data, settings)
    if who == "ours":
        architecture_of(settings).config(data.tokenizer, settings)  # neither side's imports count
        importlib.import_module("sklearn.utils.extmath")
        started = time.monotonic()
        setup = set_up(data, settings)
        compile_step(setup)  # which uses up time, but not the warm-up
        steps = trial(setup, Budget(seconds=seconds - (time.monotonic() - started))).step
        result = {"loss": setup.engine.loss(validation), "steps": steps}
    elif who == "keras-hub":
        result = peers.train_keras_hub(data, settings, validation, seconds, **choice)
    else:
        result = peers.train_torch(who, data, settings, validation, seconds, **choice)
    return result | {"baseline": unigram_loss(data.train.token_counts, validation)}


def run(who: str, objective: str, seconds: float, choice: dict, **changes: Any) -> dict[str, float]:
    options = {"objective": objective, "seconds": seconds, "changes": changes, "choice": choice}
    result = measured(one_run, who, **options)
    print(
        f"  {who:<10} {seconds:4.0f} s {result['steps']:6,} steps  loss {result['loss']:.3f} "
        f"(baseline {result['baseline']:.3f})  {changes} {choice or ''}",
        flush=True,
    )
    return result


def neighbours(choice: dict[str, Any]) -> list[dict[str, Any]]:
    """Each number halved and doubled, and last the other optimizer, which seldom wins."""
    numbers = [name for name in choice if name != "muon"]
    scaled = [{name: type(choice[name])(choice[name] * by)} for name in numbers for by in (0.5, 2)]
    changed = (choice | change for change in [*scaled, {"muon": not choice["muon"]}])
    return [each for each in changed if each["block"] <= BLOCK]


def tune(peer: str, seconds: float) -> None:
    """Move to the first clearly better neighbour until there is none: the winner is at no edge."""

    def loss(choice: dict[str, Any]) -> float:
        return run(peer, ROWS[peer].objective, seconds, choice, seed=0)["loss"]

    better = read_json(WINNERS)[peer]
    while better:
        best, lowest = better, loss(better) - NOISE
        better = next((each for each in neighbours(best) if loss(each) < lowest), None)
    write_json(WINNERS, read_json(WINNERS) | {peer: best})


def compare(peer: str, minutes: float, multiple: float, seeds: int, condition: str | None) -> None:
    objective, architecture = ROWS[peer]
    choice, changes, seconds = read_json(WINNERS)[peer], {}, 60 * minutes
    if condition == "other-corpus":
        changes = {"corpus": OTHER_CORPUS[objective]}
    if condition == "larger":  # twice the width, so both sides about halve their learning rate
        changes, choice = LARGER, choice | {"learning_rate": choice["learning_rate"] / 2}
    ours, theirs = [], []
    for seed in range(seeds):  # in turns, since a shared machine's speed drifts
        seeded = changes | {"seed": seed}
        ours.append(run("ours", objective, seconds, {}, architecture=architecture, **seeded))
        theirs.append(run(peer, objective, seconds * multiple, choice, **seeded))
    if theirs[0]["baseline"] != ours[0]["baseline"]:
        raise SystemExit("The two sides were scored on different tokens. Delete runs/benchmarks.")
    lead = min(each["loss"] for each in theirs) - max(each["loss"] for each in ours)
    verdict = "yes" if lead > NOISE else "a tie" if lead > -NOISE else "NO"
    print(f"{multiple:g}x sooner than {peer}: {verdict}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="*", metavar="PEER", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--minutes", type=float, default=1.0)
    parser.add_argument("--multiple", type=float, default=2.0, metavar="K")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--condition", choices=CONDITIONS)
    parser.add_argument("--tune", type=float, metavar="SECONDS", help="sweep, and store the best")
    options = parser.parse_args()
    if unknown := set(options.peers) - set(ROWS):
        parser.error(f"there is no peer {', '.join(unknown)}")
    if options.condition == "avx2":
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    if options.condition == "one-core":
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for peer in options.peers or ROWS:
        if options.tune:
            tune(peer, options.tune)
        else:
            compare(peer, options.minutes, options.multiple, options.seeds, options.condition)


if __name__ == "__main__":
    main()
