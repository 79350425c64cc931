"""One finding."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    name: str
    status: Literal["ok", "warn", "fail"]
    detail: str
    fix: str | None = None
