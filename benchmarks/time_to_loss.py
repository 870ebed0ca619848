"""Do we reach a held-out loss k times sooner than a tuned stock model of the same size?

We train for --minutes, and the peer for k times that with its own completed schedule. If its loss
is still above that of our worst seed, we were at least k times sooner. Compiling counts.
"""

import argparse
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import peers
from benchmarks.jobs import measured, prepared
from nbhelpers.evaluation import unigram_loss
from nbhelpers.system.storage import read_json, write_json
from nbhelpers.training.budget import Budget
from nbhelpers.training.setting_up import set_up, validation_batch
from nbhelpers.training.trials import compile_step, trial

WINNERS = Path(__file__).with_name("winners.json")
CHOICES = ("learning_rate", "block", "tokens_a_step")


class Row(NamedTuple):
    objective: str
    multiple: float


ROWS = {
    "roberta": Row("mlm", 10),
    "modernbert": Row("mlm", 2),
    "xlnet": Row("plm", 8),
    "keras-hub": Row("clm", 4),
    "gpt2": Row("clm", 2),
}
SWEEPS = {  # values of CHOICES
    "roberta": [(1e-3, 16, 1024), (2e-3, 16, 1024), (1e-3, 8, 1024)],
    "modernbert": [(2e-3, 32, 1024), (2e-3, 32, 2048), (2e-3, 16, 1024), (1e-3, 32, 1024)],
    "xlnet": [(2e-3, 32, 1024), (2e-3, 16, 1024), (1e-3, 32, 1024)],
    "keras-hub": [(4e-3, 32, 2048), (3e-3, 32, 1024), (1.5e-3, 64, 1024)],
    "gpt2": [(2e-3, 32, 1024), (2e-3, 64, 1024), (1e-3, 32, 1024), (1e-3, 64, 1024)],
}
LONG_MINUTES = 4  # the sweep is brief and favours short blocks, so from here on they are doubled
LARGER = {"layers": 4, "width": 384, "heads": 6, "feed_forward": 768, "learning_rate": 2.5e-3}
OTHER_CORPUS = {"mlm": "wikitext-2", "plm": "wikitext-2", "clm": "esperanto"}
CONDITIONS = ("avx2", "one-core", "larger", "other-corpus")


def one_run(
    who: str, objective: str, seconds: float, changes: dict[str, Any], choice: dict[str, Any]
) -> dict[str, float]:
    data, settings = prepared(objective, **changes)
    validation = validation_batch(data, settings)
    if who == "ours":
        setup, started = set_up(data, settings), time.monotonic()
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
        f"(baseline {result['baseline']:.3f})  {choice or changes}",
        flush=True,
    )
    return result


def tune(peer: str, seconds: float) -> None:
    choices = [dict(zip(CHOICES, values, strict=True)) for values in SWEEPS[peer]]
    best = min(choices, key=lambda each: run(peer, ROWS[peer].objective, seconds, each)["loss"])
    write_json(WINNERS, read_json(WINNERS) | {peer: best})


def compare(peer: str, minutes: float, seeds: int, condition: str | None) -> None:
    objective, multiple = ROWS[peer]
    choice, changes = read_json(WINNERS)[peer], {}
    if minutes * multiple >= LONG_MINUTES:
        choice = choice | {"block": 2 * choice["block"]}
    if condition == "other-corpus":
        changes = {"corpus": OTHER_CORPUS[objective]}
    if condition == "larger":  # twice the width, so both sides about halve their learning rate
        changes, choice = LARGER, choice | {"learning_rate": choice["learning_rate"] / 2}
    ours = [run("ours", objective, 60 * minutes, {}, seed=n, **changes) for n in range(seeds)]
    theirs = run(peer, objective, 60 * minutes * multiple, choice, **changes)
    if theirs["baseline"] != ours[0]["baseline"]:
        raise SystemExit("The two sides were scored on different tokens. Delete runs/benchmarks.")
    sooner = max(result["loss"] for result in ours) < theirs["loss"]
    print(f"{multiple:g}x sooner than {peer}: {'yes' if sooner else 'NO'}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="*", metavar="PEER", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--minutes", type=float, default=1.0)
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
            compare(peer, options.minutes, options.seeds, options.condition)


if __name__ == "__main__":
    main()
