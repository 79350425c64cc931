"""The record that each of `doctor`'s checks gives."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    """The result of one of `doctor`'s checks, with the fix to suggest."""

    name: str
    status: Literal["ok", "warn", "fail"]
    detail: str
    fix: str | None = None
