"""What a run trains on, in either framework."""

from typing import NamedTuple


class Hardware(NamedTuple):
    precision: str
    gpu: str | None  # its name, or None on a CPU
    threads: int
    devices: int = 1  # or processes

    def __str__(self) -> str:
        each = self.gpu or f"{self.threads} CPU thread{'s' * (self.threads > 1)}"
        return f"{self.devices} × " * (self.devices > 1) + f"{each} in {self.precision}"
