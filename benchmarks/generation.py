"""Greedy tokens a second for one prompt, ours beside keras-hub's `generate`."""

import argparse
import time
from functools import partial

import numpy as np

from benchmarks import peers
from benchmarks.jobs import measured
from nbhelpers.settings import choose_settings

PROMPT, NEW = 8, 100
REPEATS = {"workshop": 20, "full": 1}


def one_rate(who: str, preset: str) -> dict[str, float]:
    from nbhelpers.gpt2 import GPT2, Config, generate_ids

    settings = choose_settings("clm", preset)
    if who == "keras-hub":
        model = peers.keras_hub_gpt2(settings.vocab_size, settings, "float32")
        model.compile(sampler="greedy")
        given = np.arange(PROMPT + NEW)[None] < PROMPT
        inputs = {"token_ids": given.astype(np.int32), "padding_mask": given}
        write = partial(model.generate, inputs, stop_token_ids=None)
    else:
        sizes = (settings.width, settings.layers, settings.heads, settings.feed_forward)
        model = GPT2(Config(settings.vocab_size, settings.block_size, *sizes))
        write = partial(generate_ids, model, [1] * PROMPT, NEW, temperature=0, stop_at_end=False)
    times = [time.perf_counter()]
    for _ in range(1 + REPEATS[preset]):
        write()
        times.append(time.perf_counter())
    return {"first": times[1] - times[0], "rate": REPEATS[preset] * NEW / (times[-1] - times[1])}


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    for preset in REPEATS:
        for who in ("ours", "keras-hub"):
            result = measured(one_rate, who, preset=preset)
            speed = (
                f"first call {result['first']:.1f} s, then {result['rate']:,.0f} tokens a second"
            )
            print(f"{preset} size, {who}: {speed}", flush=True)


if __name__ == "__main__":
    main()
