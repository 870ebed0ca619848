"""Small pieces of HTML. Every plain string is escaped on its way in, so text stays text."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

# Translucent, so that the theme's own text colour stays legible on them, light or dark.
BLUE, ORANGE, GREEN, RED, GREY = (
    f"rgba({colour},.25)"
    for colour in ("0,114,178", "230,159,0", "0,158,115", "213,60,60", "128,128,128")
)
_CELL = "text-align:left;white-space:pre-wrap"  # code and verse keep their lines


@dataclass(frozen=True)
class Markup:
    """Shown as HTML in a notebook, and as plain text anywhere else."""

    html: str
    text: str

    def _repr_html_(self) -> str:
        # The classes keep Jupyter from typesetting whatever lies between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{self.html}</div>'

    def __repr__(self) -> str:
        return self.text


def as_markup(value: object) -> Markup:
    if isinstance(value, Markup):
        return value
    text = f"{value:.3f}" if isinstance(value, float) else str(value)
    return Markup(html.escape(text), text)


def chip(text: str, colour: str = GREY, label: str = "") -> Markup:
    """A coloured token. It is `code`, which still stands out where GitHub strips the colours."""
    style = f"background:{colour};color:inherit;padding:1px 3px;border-radius:3px;white-space:pre"
    suffix = f"<sub>{html.escape(label)}</sub>" if label else ""
    plain = f"{text}/{label}" if label else text
    return Markup(f'<code style="{style}">{html.escape(text)}</code>{suffix}', plain)


def marked(text: str) -> Markup:
    style = f"background:{ORANGE};color:inherit;padding:1px 2px;border-radius:3px"
    return Markup(f'<b style="{style}">{html.escape(text)}</b>', f"[{text}]")


def joined(parts: Iterable[object], separator: str = " ") -> Markup:
    pieces = [as_markup(part) for part in parts]
    inner = html.escape(separator).join(piece.html for piece in pieces)
    text = separator.join(piece.text for piece in pieces)
    return Markup(f'<span style="line-height:1.9">{inner}</span>', text)


def table(headers: Sequence[str], rows: Iterable[Iterable[object]]) -> Markup:
    head = [as_markup(header) for header in headers]
    body = [[as_markup(cell) for cell in row] for row in rows]

    def line(cells: list[Markup], tag: str) -> str:
        inner = "".join(f'<{tag} style="{_CELL}">{cell.html}</{tag}>' for cell in cells)
        return f"<tr>{inner}</tr>"

    lines = "".join(line(row, "td") for row in body)
    text = "\n".join(" | ".join(cell.text for cell in row) for row in [head, *body])
    return Markup(f"<table><thead>{line(head, 'th')}</thead><tbody>{lines}</tbody></table>", text)


def passage(text: str, span: tuple[int, int], around: int = 300) -> Markup:
    """A span, highlighted in the text around it."""
    start, end = span
    before = "…" * (start > around) + text[max(0, start - around) : start]
    after = text[end : end + around] + "…" * (end + around < len(text))
    return joined([before, marked(text[start:end]), after], separator="")


def table_of(rows: Sequence[Mapping[str, object]]) -> Markup:
    """A column for each key that any row has. As plain text, the columns line up."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[as_markup(row.get(name, "")) for name in names] for row in rows]
    lines = [names, *([cell.text for cell in row] for row in cells)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    text = "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return Markup(table(names, cells).html, text)


def with_notes(view: Markup, notes: Sequence[str]) -> Markup:
    paragraphs = "".join(f"<p>{html.escape(note)}</p>" for note in notes)
    return Markup(view.html + paragraphs, "\n".join([view.text, *notes]))
