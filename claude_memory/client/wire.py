"""HTTP/1.0 over the service's Unix socket: one request, and a reply that ends with the connection.

It imports `_socket`, since `socket` alone would cost `hook` half of Python's own start-up.
"""

import _socket
import os

from claude_memory.paths import data_folder, socket_path

FOLDER_HEADER = "X-Memory-Project"
AGENT_HEADER = "X-Memory-Agent"
SESSION_HEADER = "X-Memory-Session"
PAUSED_HEADER = "X-Memory-Paused"
REQUEST_HEADER = "Idempotency-Key"
MAX_REQUEST_BYTES = 4 * 2**20
MAX_EVENT_BYTES = 32 * 2**20
"""A hook's event can hold a tool's whole output."""


class NoServiceError(Exception):
    """Nothing answers on the socket, or it went away or fell silent before it had answered."""


class Reply:
    """An HTTP response, which is read from the socket as it is asked for."""

    def __init__(self, connection: _socket.socket) -> None:
        self._connection = connection
        self._buffer = bytearray()
        self.status = int([*self.line().split(), b"0", b"0"][1])
        while self.line().strip():
            pass

    def line(self) -> bytes:
        """The next line with its line end, or the last bytes without one. Empty at the end."""
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            if not self._receive():
                end = searched
                break
        line = bytes(self._buffer[: end + 1])
        del self._buffer[: end + 1]
        return line

    def body(self) -> bytes:
        while self._receive():
            pass
        return bytes(self._buffer)

    def close(self) -> None:
        self._connection.close()

    def _receive(self) -> bool:
        try:
            received = self._connection.recv(1 << 16)
        except OSError as error:
            raise NoServiceError(error) from error
        self._buffer += received
        return bool(received)


def post(route: str, body: bytes, headers: dict[str, str], timeout: float | None) -> Reply:
    """Send a request, waiting through `timeout` seconds of silence. The caller closes the reply."""
    fields = {"Host": "localhost:1", "Content-Length": str(len(body)), **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(timeout)
        connection.connect(socket_path(data_folder()))
        connection.sendall(f"POST {route} HTTP/1.0\r\n{head}\r\n".encode() + body)
        reply = Reply(connection)
        if not reply.status:
            raise ConnectionResetError
    except (OSError, NoServiceError) as error:
        connection.close()
        raise NoServiceError(error) from error.__cause__ or error
    return reply


def is_agent_paused() -> bool:
    """Whether the agent that started this process is to be neither captured nor briefed."""
    return os.environ.get("CLAUDE_MEMORY_PAUSE", "").lower() not in ("", "0", "false", "no", "off")


def too_large(size: int, limit: int = MAX_REQUEST_BYTES) -> str:
    return f"the request is too large: {size:,} bytes, and the limit is {limit >> 20} MiB"


def header_value(text: str) -> str:
    """Percent-encoded, so that any path or name fits in a header."""
    data = text.encode(errors="surrogateescape")
    return "".join(chr(b) if 32 < b < 127 and b != 37 else f"%{b:02X}" for b in data)
