"""Settings: defaults, then config.toml, then `CLAUDE_MEMORY_<TABLE>_<KEY>` variables."""

from claude_memory.settings.live import LiveSettings
from claude_memory.settings.loading import check_config, load_settings, parse_setting, variable_name
from claude_memory.settings.tables import (
    SECRET_SETTINGS,
    TABLES,
    CaptureSettings,
    ModelSettings,
    RetentionSettings,
    Settings,
)

__all__ = [
    "SECRET_SETTINGS",
    "TABLES",
    "CaptureSettings",
    "LiveSettings",
    "ModelSettings",
    "RetentionSettings",
    "Settings",
    "check_config",
    "load_settings",
    "parse_setting",
    "variable_name",
]
