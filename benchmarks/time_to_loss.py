"""Do we reach a held-out loss k times sooner than a tuned stock model of the same size?

We train for --minutes, and the peer for k times that with its own completed schedule. If its loss
is still above that of our worst seed, we were at least k times sooner. Compiling counts.
"""

import argparse
from pathlib import Path
from typing import Any

from benchmarks import peers
from benchmarks.jobs import measured
from nbhelpers.blocks import pack_corpus
from nbhelpers.corpus import lesson_corpus
from nbhelpers.evaluation import unigram_loss
from nbhelpers.objectives import objective_named
from nbhelpers.settings import choose_settings, from_text
from nbhelpers.storage import read_json, write_json
from nbhelpers.tokenizer import train_tokenizer
from nbhelpers.training import pretraining

WINNERS = Path(__file__).with_name("winners.json")
# For each peer: the objective, the multiple to aim for, and the choices that --tune tries.
ROWS: dict[str, tuple[str, float, list[dict[str, Any]]]] = {
    "roberta": (
        "mlm",
        10,
        [{"learning_rate": r, "block": b} for r, b in ((1e-3, 16), (2e-3, 16), (2e-3, 32))],
    ),
    "modernbert": (
        "mlm",
        2,
        [{"learning_rate": r, "block": b} for r, b in ((2e-3, 128), (2e-3, 32), (4e-3, 32))],
    ),
    "xlnet": (
        "plm",
        8,
        [{"learning_rate": r, "block": b} for r, b in ((2e-3, 128), (2e-3, 32), (4e-3, 32))],
    ),
    "keras-hub": (
        "clm",
        4,
        [
            {"learning_rate": r, "block": b, "xla": x}
            for r, b, x in ((2e-3, 128, False), (4e-3, 32, False), (4e-3, 32, True))
        ],
    ),
    "gpt2": (
        "clm",
        2,
        [{"learning_rate": r, "block": b} for r, b in ((2e-3, 128), (2e-3, 32), (4e-3, 32))],
    ),
}


class WallClock:
    """A `Pacer` on the peers' own schedule, so that both sides are timed by the same code."""

    def __init__(self, seconds: float) -> None:
        self.step, self.schedule = 0, peers.timed_schedule(seconds)

    def next_rate(self) -> float | None:
        return next(self.schedule, (None, None))[1]

    def step_done(self, loss: Any) -> None:
        self.step += 1

    def restart_clock(self) -> None:
        pass


def one_run(
    who: str, objective: str, seconds: float, corpus: str | None, changes: dict, choice: dict
) -> dict[str, float]:
    settings = choose_settings(objective, "workshop", device="cpu", **changes)
    text = lesson_corpus(corpus, settings)
    data = pack_corpus(text, train_tokenizer(text.train, settings), settings.block_size)
    validation = pretraining.validation_batch(data, settings)
    if who == "ours":
        module = objective_named(objective)
        engine = pretraining.build_engine(module, module.build_model(data, settings), settings)
        clock = WallClock(seconds)
        engine.fit(pretraining.pretraining_task(data, settings, validation), clock)
        result = {"loss": engine.loss(validation), "steps": clock.step}
    elif who == "keras-hub":
        result = peers.train_keras_hub(data, settings, validation, seconds, **choice)
    else:
        result = peers.train_torch(who, data, settings, validation, seconds, **choice)
    return result | {"baseline": unigram_loss(data.train.token_counts, validation)}


def compare(peer: str, options: argparse.Namespace) -> None:
    objective, multiple, choices = ROWS[peer]
    multiple = options.multiple or multiple
    changes = {"validation_tokens": 100_000} | {k: from_text(v) for k, v in options.set}

    def run(who: str, times: float, seed: int, choice: dict[str, Any]) -> float:
        seconds = 60.0 * options.minutes * times
        result = measured(
            one_run,
            keras_hub=who == "keras-hub",
            who=who,
            objective=objective,
            seconds=seconds,
            corpus=options.corpus,
            changes=changes | {"seed": seed},
            choice=choice,
        )
        print(
            f"  {who:<10} {seconds:4.0f} s {result['steps']:6,} steps  loss {result['loss']:.3f} "
            f"(baseline {result['baseline']:.3f})  {choice or f'seed {seed}'}",
            flush=True,
        )
        return result["loss"]

    ours = max(run("ours", 1, seed, {}) for seed in range(options.seeds))
    winners = read_json(WINNERS) if WINNERS.exists() else {}
    if options.tune or peer not in winners:
        losses = [run(peer, multiple, 0, choice) for choice in choices]
        theirs = min(losses)
        write_json(WINNERS, winners | {peer: choices[losses.index(theirs)]})
    else:
        theirs = run(peer, multiple, 0, winners[peer])
    print(f"{multiple:g}x sooner than {peer}: {'yes' if ours < theirs else 'NO'}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="*", metavar="PEER", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--multiple", type=float, help="k, instead of each row's target")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--corpus")
    parser.add_argument("--set", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"))
    parser.add_argument("--tune", action="store_true", help="try each choice, and store the best")
    options = parser.parse_args()
    for peer in options.peers or ROWS:
        compare(peer, options)


if __name__ == "__main__":
    main()
