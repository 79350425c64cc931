"""The TOML files beside this module, each read once, on first use."""

import tomllib
from functools import cache
from pathlib import Path

from claude_memory.records.text import Json


@cache
def table(name: str) -> Json:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))
