"""`Worker`, a child process that runs one lane's stages.

`anyio.to_process` does not fit. It picks any process for each call, so a chunk and its open file
could not stay in one. Its processes linger when idle, and finish their call after the parent dies.
"""

import logging
import socket
import sys
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, suppress
from subprocess import DEVNULL, PIPE
from typing import Self, TypeVar, cast

import anyio

from claude_memory import __version__
from claude_memory.capture import channel
from claude_memory.log import Event, describe_error, log
from claude_memory.pipeline.errors import ErrorKind, FileError

Out = TypeVar("Out")

LOST = FileError(ErrorKind.WORKER, "its worker process was lost")


class Worker:
    """A `StageRunner` whose process starts with the first call, and is killed when it is closed.

    Once the process is lost, or cannot be started, every file gets the error `LOST`.
    """

    def __init__(self) -> None:
        self._resources = AsyncExitStack()
        self._turn = anyio.Lock()
        self._connection: socket.socket | None = None
        self._is_lost = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        with anyio.CancelScope(shield=True):
            await self._resources.aclose()

    async def apply(
        self, stage: Callable[..., Out | FileError], inputs: Mapping[str, object], *shared: object
    ) -> Mapping[str, Out | FileError]:
        async with self._turn:
            if not self._is_lost:
                try:
                    results = await self._call((stage, inputs, *shared))
                    return cast(Mapping[str, Out | FileError], results)
                except Exception as error:
                    log(Event.WORKER_LOST, logging.WARNING, cause=describe_error(error))
                    self._is_lost = True
        return dict.fromkeys(inputs, LOST)

    async def _call(self, arguments: tuple[object, ...]) -> object:
        self._connection = self._connection or await self._start()
        return await anyio.to_thread.run_sync(
            channel.exchange, self._connection, arguments, abandon_on_cancel=True
        )

    async def _start(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        self._resources.enter_context(ours)
        main = [sys.executable, "-P", "-m", "claude_memory.capture.worker_main"]
        with theirs:
            # A traceback could quote a transcript. In its own session, Ctrl-C is left to us.
            process = await anyio.open_process(
                [*main, __version__, str(theirs.fileno())],
                stdin=PIPE,
                stdout=DEVNULL,
                stderr=DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

        def kill() -> None:
            with suppress(ProcessLookupError):
                process.kill()

        self._resources.push_async_callback(process.aclose)
        self._resources.callback(kill)
        return ours
