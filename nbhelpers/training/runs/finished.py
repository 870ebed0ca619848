"""What a finished run's folder says about it, in the same words for every format and task."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbhelpers.errors import NbhelpersError
from nbhelpers.setting_types import stored_defaults
from nbhelpers.system.model_files import run_record
from nbhelpers.system.storage import digest, printable, read_json


@dataclass(frozen=True)
class Finished:
    folder: Path
    request: dict[str, Any]
    metrics: dict[str, Any]

    @property
    def name(self) -> str:
        return printable(self.folder.resolve().name)

    @property
    def seed(self) -> int:
        return int(self.request["seed"])

    @property
    def has_own_parts(self) -> bool:
        return bool(self.request.get("own_parts"))

    @property
    def recipe(self) -> str:
        """The same for runs that differ only in their seed. What a minute buys is the machine's."""
        machine = self.metrics["hardware"] if self.metrics["ended_by"] == "time" else None
        return digest(self.request | {"seed": None}, machine)

    @property
    def shown(self) -> dict[str, Any]:
        """Its settings, with names in place of fingerprints where there are any."""
        found = {name: value for name, value in self.request.items() if name != "seed"}
        found["step limit"] = found.pop("steps")
        # A part of one's own takes the place of the setting that would have chosen it.
        replaced = {"model": "architecture", "make_batch": "batches", "optimizer": "learning_rate"}
        found |= {replaced[part]: f"own {part}" for part in found.pop("own_parts")}
        for name in found.keys() & {"tokenizer", "data", "start_from", "corpus", "own_model"}:
            found[name] = found[name] and found[name][:4]
        names = {"corpus": self.metrics.get("corpus"), "start_from": self.metrics.get("start_from")}
        names["start_from"] = names["start_from"] or self.metrics["settings"].get("start_from")
        found |= {key: f"{name} #{found[key]}" for key, name in names.items() if name}
        return found | {"hardware": self.metrics["hardware"]}

    @property
    def figures(self) -> dict[str, float]:
        if "scores" in self.metrics:
            return dict(self.metrics["scores"])
        names = {"loss": "validation_loss", "bits a byte": "bits_per_byte"}
        return {name: self.metrics[key] for name, key in names.items() if key in self.metrics}

    @property
    def questions(self) -> dict[str, Any]:
        """For each figure, what must be the same in another run for the two to compare."""
        if "scores" in self.metrics:
            return dict.fromkeys(self.figures, self.request["data"])
        asked = ("objective", "corpus", "tokenizer", "block_size")
        found = {"loss": [*(self.request[name] for name in asked), self.metrics["scored_tokens"]]}
        in_bits = [self.request["corpus"], self.request["validation_tokens"]]
        return found | ({"bits a byte": in_bits} if "bits a byte" in self.figures else {})


def read_finished(given: str | os.PathLike[str]) -> Finished:
    path = Path(given).expanduser()
    if not (record := run_record(path)) or "request" not in record:
        raise NbhelpersError(f"{given} is not a run folder. To score any model, use evaluate.")
    folder = path if (path / "run.json").is_file() else path.absolute().parent
    try:
        metrics = read_json(folder / "metrics.json")
    except FileNotFoundError:
        raise NbhelpersError(f"The run in {given} has not finished.") from None
    except ValueError as error:
        raise NbhelpersError(f"{folder / 'metrics.json'} is damaged: {error}.") from error
    request = record["request"]
    return Finished(folder, {"own_parts": []} | stored_defaults(request) | request, metrics)
