"""`claude-memory hook`: hands an event to the service, and its answer to the agent.

It runs on every event, so it parses nothing and imports only what is built into Python.
"""

import _signal  # type: ignore[import-not-found]  # `signal` would bring in `enum`.
import _thread
import os
import select
import time

from claude_memory.client.warn_once import forget_mention, is_first_mention
from claude_memory.client.wire import (
    AGENT_HEADER,
    MAX_EVENT_BYTES,
    NoServiceError,
    header_value,
    is_agent_paused,
    post,
    too_large,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Fallback = Callable[[bytes, str | None, int], None]

HEAD_START_SECONDS = 0.35
ANSWER_SECONDS = 0.82
EXIT_SECONDS = 0.88
INPUT_PAUSE_SECONDS = 0.05
CHILD_SECONDS = 5

_FAULT = "service"
_WARNING = (
    b'{"systemMessage":"claude-memory: the service is not answering. '
    b'`claude-memory doctor` says how to fix it."'
)


def run_hook(options: list[str], answer_alone: "Fallback") -> None:
    """Never returns, and exits 0 whatever happens: any other status can block the user's prompt.

    With no service, a child calls `answer_alone(event, agent, pipe)`, which writes ever better
    answers to the pipe, a line each.
    """
    deadline = time.monotonic() + ANSWER_SECONDS
    _signal.signal(_signal.SIGALRM, lambda *_: os._exit(0))
    _signal.setitimer(_signal.ITIMER_REAL, EXIT_SECONDS)
    try:
        if len(event := _read_event()) > MAX_EVENT_BYTES:
            os.write(2, f"claude-memory: {too_large(len(event), MAX_EVENT_BYTES)}\n".encode())
        elif event.strip():
            answer = _answer(event, _agent_in(options), answer_alone, deadline)
            while answer:
                answer = answer[os.write(1, answer) :]
    except Exception as error:
        os.write(2, f"claude-memory: the hook failed: {type(error).__name__}\n".encode())
    finally:
        os._exit(0)


def _agent_in(options: list[str]) -> str | None:
    words = [word for option in options for word in option.split("=", 1)]
    return words[words.index("--agent") + 1] if "--agent" in words[:-1] else None


def _read_event() -> bytes:
    """Up to the end of input, or to a pause after a closing brace if the input is left open."""
    event = bytearray()
    while chunk := os.read(0, 1 << 20):
        event += chunk
        if chunk.rstrip().endswith(b"}") and not _is_ready(0, INPUT_PAUSE_SECONDS):
            break
    return bytes(event)


def _answer(event: bytes, agent: str | None, answer_alone: "Fallback", deadline: float) -> bytes:
    if is_agent_paused():  # The service is not to see the event. The child records the pause.
        return _ask_child(event, agent, answer_alone, deadline)
    request, answer = _Request(event, agent), b""
    request.wait(HEAD_START_SECONDS)
    if request.answer is None:
        answer = _ask_child(event, agent, answer_alone, deadline)
        request.wait(deadline - time.monotonic())
    if request.answer is not None:
        forget_mention(_FAULT)
        return request.answer or answer
    is_worth_saying = request.has_socket and b'"SessionEnd"' not in event  # Nobody is left to tell.
    if is_worth_saying and b'"systemMessage"' not in answer and is_first_mention(_FAULT):
        return _WARNING + (b"," + answer[1:] if answer else b"}")
    return answer


class _Request:
    """Asks the service on a thread, so that a slow one can still answer while a child tries too."""

    def __init__(self, event: bytes, agent: str | None) -> None:
        self.answer: bytes | None = None
        self.has_socket = True
        self._pending = _thread.allocate_lock()
        self._pending.acquire()
        headers = {AGENT_HEADER: header_value(agent)} if agent else {}
        _thread.start_new_thread(self._ask, (event, headers))

    def wait(self, seconds: float) -> None:
        if self._pending.acquire(timeout=max(seconds, 0)):
            self._pending.release()

    def _ask(self, event: bytes, headers: dict[str, str]) -> None:
        try:
            reply = post("/hook", event, headers, None)
            if reply.status == 200 and (body := reply.body())[-1:] in (b"", b"}"):
                self.answer = body
        except NoServiceError as error:
            self.has_socket = not isinstance(error.__cause__, FileNotFoundError)
        finally:
            self._pending.release()


def _ask_child(event: bytes, agent: str | None, answer_alone: "Fallback", deadline: float) -> bytes:
    """The last answer that it gave in time. It may go on for a few seconds to finish its work."""
    ours, theirs = os.pipe()
    if os.fork() == 0:
        os.close(ours)
        _detach()
        answer_alone(event, agent, theirs)
        os._exit(0)
    os.close(theirs)
    lines = b"\n"
    while _is_ready(ours, deadline - time.monotonic()) and (chunk := os.read(ours, 1 << 16)):
        lines += chunk
    return lines.split(b"\n")[-2]


def _detach() -> None:
    """The agent waits for its pipes to close, so the child must not hold them."""
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nothing, descriptor)
    _signal.signal(_signal.SIGALRM, _signal.SIG_DFL)
    _signal.alarm(CHILD_SECONDS)


def _is_ready(descriptor: int, seconds: float) -> bool:
    return bool(select.select([descriptor], [], [], max(seconds, 0))[0])
