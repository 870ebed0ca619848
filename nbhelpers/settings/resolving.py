"""The one place where a setting gets its value."""

import os
from dataclasses import replace
from typing import Any

from nbhelpers.errors import NbhelpersError
from nbhelpers.setting_types import (
    USUAL_ARCHITECTURES,
    Settings,
    require_choice,
    usual_framework,
)
from nbhelpers.settings.presets import ONE_BOOK, PRESET_NAMES, PRESETS, SMALL_CORPORA


def choose_settings(objective: str, preset: str | None = None, **changes: Any) -> Settings:
    """A preset's settings, with any changes. A change of None keeps the preset's value.

    With no preset, NBHELPERS_PRESET names it, or else it is `workshop`.
    """
    return resolve(objective, preset, changes)


def resolve(
    objective: str,
    preset: str | None,
    changes: dict[str, Any],
    corpus_bytes: int | None = None,
    recorded: dict[str, Any] | None = None,
) -> Settings:
    """Each source of values overrides those before it, and the user's changes come last."""
    preset = preset or os.environ.get("NBHELPERS_PRESET") or "workshop"
    require_choice("objective", objective, tuple(PRESETS))
    require_choice("preset", preset, PRESET_NAMES)
    chosen = {name: value for name, value in changes.items() if value is not None}
    values = {"objective": objective, "preset": preset, **PRESETS[objective][preset]}
    values["architecture"] = USUAL_ARCHITECTURES[objective]

    if "start_from" in chosen:
        from nbhelpers.settings.continuing import continued_values

        chosen["start_from"] = str(chosen["start_from"])
        values |= continued_values(values, chosen)
    else:
        if corpus_bytes is not None and (values | chosen).get("shrink_to_fit", True):
            values |= _for_a_small_corpus(values, corpus_bytes)
        values |= _for_the_architecture(values, chosen)
    values.setdefault("framework", usual_framework(str((values | chosen)["architecture"])))
    values |= recorded or {}
    return Settings.changed(values, chosen)


def with_changes(settings: Settings, **changes: Any) -> Settings:
    """As if they had been chosen with the rest. What the corpus or `replace` changed stays."""
    chosen = {name: getattr(settings, name) for name in settings.chosen}
    before = resolve(settings.objective, settings.preset, chosen).values()
    if changes.keys() & {"steps", "minutes"}:
        chosen |= {"steps": None, "minutes": None}
    after = resolve(settings.objective, settings.preset, chosen | changes)
    moved = {
        name: x
        for name, x in after.values().items()
        if x != before[name] or changes.get(name) is not None
    }
    return replace(settings, **moved, chosen=after.chosen)


def _for_a_small_corpus(values: dict[str, Any], size: int) -> dict[str, Any]:
    """A large model would only learn so few bytes by heart."""
    limit = next((limit for limit in SMALL_CORPORA if size < limit), None)
    if not limit or SMALL_CORPORA[limit]["width"] >= values["width"]:
        return {}
    tier = SMALL_CORPORA[limit] | ONE_BOOK.get((limit, values["objective"]), {})
    return {name: value for name, value in tier.items() if name != "passes" or name in values}


def _for_the_architecture(values: dict[str, Any], chosen: dict[str, Any]) -> dict[str, Any]:
    """The presets are tuned for the usual ones, so those need no framework to be loaded yet."""
    name = str((values | chosen)["architecture"])
    if name == values["architecture"] and "framework" not in chosen:
        return {}
    from nbhelpers.models import architecture_named

    framework = chosen.get("framework", usual_framework(name))
    return architecture_named(values["objective"], name, framework).adjust(values)


def fitted_to_corpus(settings: Settings, corpus_bytes: int) -> Settings:
    """The same choices, now that the text's size is known. Values set by `replace` stay too."""
    if not settings.shrink_to_fit:
        return settings
    chosen = {name: getattr(settings, name) for name in settings.chosen}
    usual = resolve(settings.objective, settings.preset, chosen).values()
    try:
        fitted = resolve(settings.objective, settings.preset, chosen, corpus_bytes).values()
        untouched = (name for name, value in settings.values().items() if value == usual[name])
        return replace(settings, **{name: fitted[name] for name in untouched})
    except NbhelpersError as error:
        raise NbhelpersError(
            f"{error} The model shrinks for so small a corpus: set that size too."
        ) from error
