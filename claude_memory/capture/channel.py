"""Passes pickled values over the socket between the service and one of its workers. Blocks."""

import copyreg
import errno
import io
import pickle
import socket
from typing import Any

from claude_memory.records.copying import FIELD_VALUES

_HEADER_BYTES = 8


def exchange(connection: socket.socket, request: object) -> object:
    send(connection, request)
    return receive(connection)


def send(connection: socket.socket, value: object) -> None:
    pickler = pickle.Pickler(pickled := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = copyreg.dispatch_table | dict.fromkeys(FIELD_VALUES, _as_call)
    pickler.dump(value)
    connection.sendall(pickled.tell().to_bytes(_HEADER_BYTES) + pickled.getvalue())


def receive(connection: socket.socket) -> Any:
    """Raises OSError if the other side has gone."""
    size = int.from_bytes(_read(connection, _HEADER_BYTES))
    return pickle.loads(_read(connection, size))


def _read(connection: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        # All in one call, since each has to win the GIL back from the writer.
        if not (piece := connection.recv(size - len(data), socket.MSG_WAITALL)):
            raise ConnectionResetError(errno.ECONNRESET, "the process has ended")
        data += piece
    return data


def _as_call(record: Any) -> tuple[type, Any]:
    """Pickles a record as a call of its class. The default for slots takes twice as long."""
    return type(record), FIELD_VALUES[type(record)](record)
