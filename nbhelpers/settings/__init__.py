"""Choosing a run's settings."""

from nbhelpers.setting_types import Settings
from nbhelpers.settings.resolving import choose_settings, with_changes

__all__ = ["Settings", "choose_settings", "with_changes"]
