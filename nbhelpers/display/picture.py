"""A figure as a PNG with a description, drawn without touching pyplot's global state."""

import base64
import html
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from nbhelpers.errors import NbhelpersError
from nbhelpers.system.storage import written_whole

# Okabe and Ito's colours, which stay distinct for colour-blind readers.
BLUE, ORANGE, GREEN, GREY = "#0072B2", "#E69F00", "#009E73", "#666666"
COLOURS = (BLUE, ORANGE, GREEN, "#CC79A7", "#56B4E9", "#D55E00", GREY)
_SHARPNESS = 1.5  # pixels drawn for each one shown


@dataclass(frozen=True)
class Picture:
    figure: Figure
    description: str  # the alt text

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        png = io.BytesIO()
        self.figure.savefig(png, format="png", dpi=100 * _SHARPNESS, facecolor="white")
        encoded = base64.b64encode(png.getvalue()).decode()
        width = round(100 * self.figure.get_figwidth())
        # JupyterLab ignores a PNG's alt text, so a screen reader needs the picture as HTML too.
        alt = html.escape(self.description)
        tag = f'<img alt="{alt}" width="{width}" src="data:image/png;base64,{encoded}">'
        data = {"text/html": tag, "image/png": encoded, "text/plain": repr(self)}
        return data, {"image/png": {"width": width, "alt": self.description}}

    def save(self, path: Path) -> None:
        if (kind := path.suffix.lower()[1:]) not in ("png", "svg", "pdf"):
            raise NbhelpersError(f"A figure's file must end in .png, .svg or .pdf, and not {path}.")
        with written_whole(path) as partial:
            self.figure.savefig(partial, format=kind, dpi=100 * _SHARPNESS, facecolor="white")

    def __repr__(self) -> str:
        return self.description


def canvas(
    width: float = 7.0, height: float = 3.2, layout: Any = "constrained", **grid: Any
) -> tuple[Figure, Any]:
    figure = Figure(figsize=(width, height), layout=layout)
    axes = figure.subplots(**grid)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def as_label(text: str) -> str:
    """matplotlib would typeset text between dollar signs, and has glyphs for few scripts."""
    drawable = (c if ord(c) < 0x590 or 0x2010 <= ord(c) < 0x2027 else "□" for c in text)
    return "".join(drawable).replace("$", r"\$")
