"""Segments: numbered batches of export lines, compressed and then encrypted."""

import base64
import os
from contextlib import suppress
from typing import NamedTuple

import msgspec
import orjson
import zstandard
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from claude_memory.errors import UserError
from claude_memory.records.text import Json
from claude_memory.store.record_kinds import RECORD_KINDS
from claude_memory.transfer.export_writer import VERSION

MAX_BATCH_CHANGES = 500
MAX_BATCH_CHARS = 2**20
_LENGTH_BYTES, _NONCE_BYTES, _KEY_BYTES = 4, 12, 32
_RANKS = {kind.name: rank for rank, kind in enumerate(RECORD_KINDS)}


class Segment(NamedTuple):
    """A segment's place on the remote. A compacted one stands for several numbers."""

    device: str
    first: int
    last: int
    size: int = 0
    copy: str = ""
    """The file name of a folder tool's conflicted copy."""
    written: int = 0
    """The time of its file, which tells when one has taken another's place."""

    @property
    def name(self) -> str:
        return f"{self.device}-{self.first}-{self.last}"


KEY_CHECK = Segment("0" * 16, 0, 0)
"""An empty segment that marks a remote, and tells a wrong key from the right one."""


class Batch(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Changes that another device merges in one transaction."""

    lines: list[Json]
    """As in an export."""
    read: list[str]
    """The turns whose reading by a model has replaced the rules' claims."""
    rules: int
    """The version of the local distiller that made the claims."""

    @property
    def records(self) -> int:
        """How many lines it has, without those of the projects, which every batch repeats."""
        return sum(line["type"] not in ("project", "link", "clue") for line in self.lines)

    def packed(self) -> bytes:
        return zstandard.compress(msgspec.json.encode(self))


class Content(msgspec.Struct, frozen=True):
    """What a segment holds, with its device's name and home folder, and when it was written."""

    name: str
    home: str
    at: int
    batches: list[bytes]
    """Each is packed, so that only one at a time need be in memory."""
    version: int = VERSION


class IncompleteError(UserError):
    """The segment has not arrived in full."""


class AlteredError(UserError):
    """The segment was tampered with, or encrypted with another key."""


class NewerError(UserError):
    """The segment is authentic, but holds what this release does not know."""

    def __init__(self, segment: Segment) -> None:
        super().__init__(f"a newer claude-memory wrote segment {segment.name}: upgrade")


def unpacked(data: bytes, segment: Segment) -> Batch:
    try:
        return msgspec.json.decode(zstandard.decompress(data), type=Batch)
    except msgspec.DecodeError:
        raise NewerError(segment) from None


def new_key() -> str:
    return base64.b32encode(os.urandom(_KEY_BYTES)).decode().rstrip("=")


def in_export_order(lines: list[Json]) -> list[Json]:
    """The lines sorted by kind, with only the last line of each project."""
    projects = {line["key"]: line for line in lines if line["type"] == "project"}
    others = {orjson.dumps(line): line for line in lines if line["type"] != "project"}
    return [*projects.values(), *sorted(others.values(), key=lambda line: _RANKS[line["type"]])]


class Cipher:
    """Encrypts and decrypts segments, with their device and numbers authenticated too."""

    def __init__(self, key: str) -> None:
        try:
            secret = base64.b32decode("".join(key.split()) + "====", casefold=True)
            self._aead = ChaCha20Poly1305(secret)
        except ValueError:
            raise UserError("that is not a sync key, which has 52 letters and digits") from None

    def encrypt(self, segment: Segment, content: Content) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        plain = msgspec.msgpack.encode(content)
        body = nonce + self._aead.encrypt(nonce, plain, segment.name.encode())
        return len(body).to_bytes(_LENGTH_BYTES) + body

    def decrypt(self, segment: Segment, data: bytes) -> Content:
        length, body = int.from_bytes(data[:_LENGTH_BYTES]), data[_LENGTH_BYTES:]
        try:
            plain = self._aead.decrypt(
                body[:_NONCE_BYTES], body[_NONCE_BYTES:], segment.name.encode()
            )
        except (InvalidTag, ValueError):
            if not length or len(body) < length:
                raise IncompleteError(f"segment {segment.name} is incomplete") from None
            raise AlteredError(
                f"segment {segment.name} was altered, and is refused: delete it, and its device "
                "sends its records again"
            ) from None
        with suppress(msgspec.DecodeError):
            if (content := msgspec.msgpack.decode(plain, type=Content)).version <= VERSION:
                return content
        raise NewerError(segment)
