"""Qwen3: Llama with a norm on each query and key, which keeps attention steady at high rates."""

from typing import Any

from nbhelpers.models.llama import Llama


class Qwen3(Llama):
    title = "Qwen3"

    def adjust(self, values: dict[str, Any]) -> dict[str, Any]:
        return super().adjust(values) | {"learning_rate": values["learning_rate"] * 1.5}
