"""Tokens a second at `full` size and batch, ours beside the stock model and collator.

On a GPU each side also runs compiled, and its faster result counts.
"""

import argparse
import time
from typing import Any

import torch

from benchmarks import peers
from benchmarks.jobs import measured, prepared
from nbhelpers.settings import Settings
from nbhelpers.system import torch_hardware as hardware
from nbhelpers.training.setting_up import set_up
from nbhelpers.training.trials import seconds_a_step

STOCK = {"mlm": "roberta", "plm": "xlnet"}
CPU_PARTS = 16  # two blocks at a time stay in the cache, and in a laptop's memory


def one_rate(who: str, objective: str, compiled: bool) -> dict[str, Any]:
    device = torch.device(hardware.best_device())
    on_cpu = device.type == "cpu"
    changes = {"accumulation": CPU_PARTS if on_cpu else None, "compile": compiled}
    data, settings = prepared(objective, "full", "esperanto", device=device.type, **changes)
    steps = 1 if on_cpu else 30
    if who == "ours":
        seconds = seconds_a_step(set_up(data, settings), steps)
    else:
        model, collate = peers.stock_torch(who, data.tokenizer, settings, settings.target_rate)
        tokens = settings.batch_size * settings.block_size
        rows = peers.rows_of(data, settings.block_size, tokens, settings.seed)
        model.to(device)
        if compiled:
            model.compile()
        for count in (2, steps):  # the first round warms up
            started = time.perf_counter()
            peers.fit_torch(model, collate, rows, [0.01] * count, 1e-4, settings.accumulation)
        seconds = (time.perf_counter() - started) / steps
    rate = settings.batch_size * settings.block_size / seconds
    result = {"rate": rate, "on": f"{hardware.describe(device)}, {len(data.tokenizer):,} tokens"}
    if (who, objective) == ("ours", "mlm"):
        operations = rate * operations_a_token(settings, len(data.tokenizer))
        result["share"] = operations / matrix_rate(device)
    return result


def operations_a_token(settings: Settings, vocab_size: int) -> float:
    """In the products that our masked LM really does, forwards and back. Muon's are left out."""
    width, kept = settings.width, settings.target_rate
    keys_and_values = 2 * width**2
    the_rest = 2 * width * (width + settings.feed_forward + settings.block_size)
    layers = settings.layers * keys_and_values + (settings.layers - 1 + kept) * the_rest
    return 6 * (layers + kept * width * (width + vocab_size))


def matrix_rate(device: torch.device) -> float:
    """Operations a second in one large product, in the precision of training."""
    size, repeats = (2048, 10) if device.type == "cpu" else (8192, 50)
    dtype = hardware.DTYPES[hardware.native_precision(device)]
    matrix, times = torch.randn(size, size, dtype=dtype, device=device), []
    for _ in range(2):  # the first round warms up
        for _ in range(repeats):
            product = matrix @ matrix
        float(product[0, 0])
        times.append(time.perf_counter())
    return 2 * size**3 * repeats / (times[1] - times[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objectives", nargs="*", metavar="mlm|plm", default=list(STOCK))
    ways = (False, True) if hardware.best_device() == "cuda" else (False,)
    for objective in parser.parse_args().objectives:
        best = []
        for who in ("ours", STOCK[objective]):
            results = [measured(one_rate, who, objective=objective, compiled=c) for c in ways]
            for compiled, result in zip(ways, results, strict=True):
                print(f"  {who}{', compiled' * compiled}: {result['rate']:,.0f} tokens a second")
            best.append(max(results, key=lambda result: result["rate"]))
        ours, stock = best
        share = f", {ours['share']:.0%} of the matrix rate" if "share" in ours else ""
        print(
            f"{objective} on {ours['on']}: {ours['rate'] / stock['rate']:.2f}x{share}", flush=True
        )


if __name__ == "__main__":
    main()
