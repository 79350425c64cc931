"""The typed handle by which an operation is called."""

from collections.abc import Mapping
from typing import Generic, TypedDict, TypeVar

Result_co = TypeVar("Result_co", bound=Mapping[str, object], covariant=True)
Result = TypeVar("Result", bound=Mapping[str, object])


class Operation(str, Generic[Result_co]):
    """An operation's name on the wire, "group.function", typed with the result that it returns."""

    __slots__ = ()


class CallerFields(TypedDict, total=False):
    """Who is calling, and from which project: the fields of `Caller` that a client sends."""

    folder: str | None
    all_projects: bool
    is_agent: bool
    request_id: str
