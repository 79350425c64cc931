"""The service's log: events with stable names, and never any transcript text."""

import logging
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from claude_memory.errors import UserError
from claude_memory.paths import make_private_folder, open_private

FILE_BYTES = 2_000_000
OLDER_FILES = 3


class Event(StrEnum):
    """The names of the log's events. Users search for them, so they do not change."""

    SERVICE_STARTED = "service.started"
    SERVICE_STOPPED = "service.stopped"
    SOURCE_WATCHING = "source.watching"
    BATCH_STORED = "batch.stored"
    WORKER_LOST = "worker.lost"
    SWEEP_FINISHED = "sweep.finished"
    VECTORS_STORED = "vectors.stored"
    MODEL_CALLED = "model.called"
    HTTP_LISTENING = "http.listening"
    OPERATION_FAILED = "operation.failed"
    PROBLEM_FOUND = "problem.found"
    PROBLEM_CLEARED = "problem.cleared"
    LIBRARY_WARNED = "library.warned"


_logger: Any = None


def log(event: Event, level: int = logging.INFO, /, **fields: object) -> None:
    """Write an event to the service's log. Outside the service it does nothing."""
    if _logger is not None:
        _logger.log(level, event.value, **fields)


def describe_bug(error: BaseException) -> str:
    """An unexpected exception's type and place. Its message could quote a transcript."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " < ".join(f"{os.path.basename(f.filename)}:{f.lineno}" for f in reversed(frames))
    return f"{type(error).__name__} at {places}"


def describe_error(error: BaseException) -> str:
    """One line that is safe to show and to log, whatever went wrong."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"a bug in claude-memory: {describe_bug(error)}"


def start_logging(path: Path) -> None:
    with _hidden("rich"):  # structlog would load it, 5 MB, for tracebacks that we never log.
        import structlog

    global _logger
    make_private_folder(path.parent)
    sink = logging.Logger("claude_memory")
    renderers: list[tuple[logging.Handler, Any]] = [
        (_PrivateFile(path, maxBytes=FILE_BYTES, backupCount=OLDER_FILES), _json_line)
    ]
    if sys.stderr.isatty():
        renderers.append((logging.StreamHandler(), structlog.dev.ConsoleRenderer()))
    for handler, renderer in renderers:
        handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=renderer))
        sink.addHandler(handler)
    _logger = structlog.stdlib.BoundLogger(
        sink,
        processors=[
            structlog.stdlib.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        context={},
    )
    logging.basicConfig(handlers=[_LibraryWarnings(logging.WARNING)], force=True)


@contextmanager
def _hidden(module: str) -> Iterator[None]:
    modules: dict[str, Any] = sys.modules
    modules.setdefault(module, None)
    try:
        yield
    finally:
        if modules[module] is None:
            del modules[module]


def _json_line(_logger: object, _method: str, event: dict[str, object]) -> str:
    import json

    return json.dumps(event, default=str)


class _PrivateFile(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        return open(self.baseFilename, "a", encoding="utf-8", opener=open_private)

    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """One line in place of a traceback, as on a full disk."""
        if error := sys.exception():
            print(f"claude-memory: cannot log: {describe_error(error)}", file=sys.stderr)


class _LibraryWarnings(logging.Handler):
    """Keeps where a library warned and drops what it said, which can quote a request."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if error and not isinstance(error, Exception):
            return  # A request that was cancelled, as each open one is when the service ends.
        cause = {"cause": describe_bug(error)} if error else {}
        log(Event.LIBRARY_WARNED, logging.WARNING, at=f"{record.name}:{record.lineno}", **cause)


class Problems:
    """The service's current problems, for `status`. Each is logged as it comes and as it goes."""

    def __init__(self) -> None:
        self._current: dict[str, str] = {}

    def report(self, key: str, problem: str) -> None:
        if self._current.get(key) != problem:
            self._current[key] = problem
            log(Event.PROBLEM_FOUND, logging.WARNING, problem=problem)

    def clear(self, key: str) -> None:
        if problem := self._current.pop(key, None):
            log(Event.PROBLEM_CLEARED, problem=problem)

    def replace(self, group: str, problems: Sequence[str]) -> None:
        """Make these the only problems of a group."""
        keys = {f"{group}: {problem}": problem for problem in problems}
        for key in [key for key in self._current if key.startswith(f"{group}: ")]:
            if key not in keys:
                self.clear(key)
        for key, problem in keys.items():
            self.report(key, problem)

    def current(self) -> list[str]:
        return list(dict.fromkeys(self._current.values()))
