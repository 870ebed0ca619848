"""Greedy tokens a second for one prompt, ours beside keras-hub's `generate`, at workshop size."""

import argparse
import time
from functools import partial

import numpy as np

from benchmarks import peers
from benchmarks.jobs import measured
from nbhelpers.settings import choose_settings

PROMPT, NEW, REPEATS = 8, 100, 5


def one_rate(keras_hub_model: bool) -> dict[str, float]:
    from nbhelpers.gpt2 import GPT2, Config, generate_ids

    settings = choose_settings("clm", "workshop")
    if keras_hub_model:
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
    for _ in range(1 + REPEATS):
        write()
        times.append(time.perf_counter())
    return {"first": times[1] - times[0], "rate": REPEATS * NEW / (times[-1] - times[1])}


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    for name, theirs in (("ours", False), ("keras-hub", True)):
        result = measured(one_rate, keras_hub=theirs, keras_hub_model=theirs)
        print(f"{name}: first call {result['first']:.1f} s, then {result['rate']:,.0f} tokens/s")


if __name__ == "__main__":
    main()
