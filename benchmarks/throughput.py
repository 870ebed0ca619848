"""Tokens a second at `full` size, ours beside the stock model and collator, on any GPU."""

import argparse
import time
from typing import Any

from benchmarks import peers
from benchmarks.jobs import measured
from nbhelpers.blocks import pack_corpus
from nbhelpers.corpus import load_corpus
from nbhelpers.objectives import objective_named
from nbhelpers.settings import choose_settings
from nbhelpers.tokenizer import train_tokenizer
from nbhelpers.training import pretraining
from nbhelpers.training.advice import seconds_a_step

STOCK = {"mlm": "roberta", "plm": "xlnet"}


def one_rate(objective: str, stock: bool, batch_size: int | None, steps: int) -> dict[str, Any]:
    from nbhelpers.training import torch_hardware

    device = torch_hardware.join_processes("auto")[1]
    batch_size = batch_size or (32 if device.type == "cuda" else 2)
    settings = choose_settings(objective, "full", batch_size=batch_size, accumulation=1)
    corpus = load_corpus("esperanto")
    tokenizer = train_tokenizer(corpus.train, settings)
    data = pack_corpus(corpus, tokenizer, settings.block_size)
    if stock:
        model, collate = peers.stock_torch(
            STOCK[objective], tokenizer, settings, settings.target_rate
        )
        step, times = peers.torch_stepper(model.to(device), collate, 1e-5), []
        rows = peers.rows_of(data, settings, settings.block_size)
        for count in (2, steps):
            float([step(rows(n), 1.0).detach() for n in range(count)][-1])
            times.append(time.perf_counter())
        seconds = (times[1] - times[0]) / steps
    else:
        module = objective_named(objective)
        engine = pretraining.build_engine(module, module.build_model(data, settings), settings)
        task = pretraining.pretraining_task(
            data, settings, pretraining.validation_batch(data, settings)
        )
        seconds = seconds_a_step(engine, task, steps)
    hardware = torch_hardware.describe(device, torch_hardware.native_precision(device), 1)
    return {
        "rate": batch_size * settings.block_size / seconds,
        "on": f"{hardware}, batch {batch_size}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch-size", type=int, help="default: 32 on a GPU, and 2 on a CPU")
    parser.add_argument("--steps", type=int, default=5)
    options = vars(parser.parse_args())
    for objective in STOCK:
        ours, stock = (
            measured(one_rate, objective=objective, stock=s, **options) for s in (False, True)
        )
        print(
            f"{objective} on {ours['on']}: ours {ours['rate']:,.0f} tokens a second, "
            f"stock {stock['rate']:,.0f}: {ours['rate'] / stock['rate']:.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    main()
