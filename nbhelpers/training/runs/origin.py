"""What a run was made from, so that its folder alone is enough to go on with it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbhelpers.corpus import Corpus
from nbhelpers.setting_types import Settings, stored_defaults
from nbhelpers.system.model_files import run_record
from nbhelpers.training.runs.folder import Output

type Place = str | dict[str, str]  # a name, or {"path": the way there from the run folder}


def origin_of(corpus: Corpus, settings: Settings, run: Path) -> dict[str, Any]:
    start: Any = settings.start_from
    if start and Path(start).expanduser().exists():
        start = Path(start).expanduser()
    return {
        "settings": {n: getattr(settings, n) for n in ("preset", "accumulation", "hub_megabytes")},
        "start_from": start and _place(start, run),
        "sources": [_place(each, run) for each in corpus.given.sources],
        "validation": [_place(each, run) for each in corpus.given.validation],
        "reading": corpus.given.reading,
    }


def recorded_choices(output: Output) -> tuple[dict[str, Any], dict[str, Any]]:
    """A run folder's settings, and its arguments for `load_corpus`. Either may be empty."""
    record = run_record(output) if output else None
    if not output or not record or "objective" not in record.get("request", {}):
        return {}, {}
    run, origin = Path(output).expanduser(), record.get("origin", {})
    request = stored_defaults(record["request"]) | record["request"]
    settings = {name: value for name, value in request.items() if name in Settings.types()}
    settings |= origin.get("settings", {}) | {"shrink_to_fit": False}  # its sizes are final
    settings["start_from"] = origin.get("start_from") and _found(origin["start_from"], run)
    if not origin.get("sources"):
        return settings, {}
    text = {n: [_found(each, run) for each in origin[n]] for n in ("sources", "validation")}
    return settings, text | origin["reading"]


def _place(source: str | Path, run: Path) -> Place:
    """A relative path names no home folder, and still holds when the whole project is moved."""
    if isinstance(source, str):
        return source
    path = source.parent.resolve() / source.name  # a linked file keeps its own ending
    with suppress(ValueError):  # on Windows, no way leads to another drive
        path = path.relative_to(run.resolve(), walk_up=True)
    return {"path": path.as_posix()}


def _found(place: Place, run: Path) -> str:
    return place if isinstance(place, str) else os.path.normpath(run.resolve() / place["path"])
