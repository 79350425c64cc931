"""Opens, decompresses and fingerprints transcript files."""

import codecs
import errno
import io
import os
import stat
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

from claude_memory.errors import UserError
from claude_memory.records.text import encoding_of
from claude_memory.records.transcripts import FileStat

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAX_EXPANSION = 200
EXPANDED_FLOOR = 128 << 20
"""A `.zst` may expand to the larger of this and MAX_EXPANSION times its size."""

_BUFFER = 256 << 10
_LINE_COST = 100
"""In bytes. A flood of empty lines takes far longer to read than its size says."""
_SAMPLES = 16
_SAMPLE_SIZE = 4096
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_WIDE_OPENINGS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b'{\0"\0', b'\0{\0"')


def signature_of(status: os.stat_result) -> FileStat:
    # SQLite's integers are signed, and some file systems use all 64 bits of an inode number.
    inode = status.st_ino & (2**63 - 1)
    return FileStat(inode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def file_signature(path: str) -> FileStat | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return signature_of(status) if stat.S_ISREG(status.st_mode) else None


def open_regular(path: str) -> BinaryIO:
    """Opening a FIFO in the usual way would wait for a writer."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return open(descriptor, "rb", buffering=_BUFFER)


def fingerprint(file: BinaryIO, offset: int) -> str:
    """A checksum of the bytes before `offset`: all of a few, even samples of many."""
    descriptor = file.fileno()
    if offset <= _SAMPLES * _SAMPLE_SIZE:
        sample = os.pread(descriptor, offset, 0)
    else:
        starts = ((offset - _SAMPLE_SIZE) * n // (_SAMPLES - 1) for n in range(_SAMPLES))
        sample = b"".join(os.pread(descriptor, _SAMPLE_SIZE, start) for start in starts)
    return f"{len(sample):x}-{zlib.crc32(sample):08x}"


def plain_bytes(file: BinaryIO, path: str) -> BinaryIO:
    """The file itself, or a stream of UTF-8 if it is compressed or in a wide encoding."""
    start = os.pread(file.fileno(), 4, 0)
    if start == _ZSTD_MAGIC or path.endswith(".zst"):
        return io.BufferedReader(_Stream(_expanded(file, path)), _BUFFER)
    if start.startswith(_WIDE_OPENINGS):
        return io.BufferedReader(_Stream(_narrowed(file, encoding_of(start))), _BUFFER)
    return file


def _expanded(file: BinaryIO, path: str) -> Iterator[bytes]:
    import zstandard

    room = limit = max(EXPANDED_FLOOR, MAX_EXPANSION * os.fstat(file.fileno()).st_size)
    reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    try:
        while chunk := reader.read1(_BUFFER):
            if (room := room - len(chunk) - _LINE_COST * chunk.count(b"\n")) < 0:
                raise UserError(
                    f"{path}: expands past its limit of {limit >> 20} MB; the rest is not read"
                )
            yield chunk
    except zstandard.ZstdError as error:
        raise UserError(f"{path}: damaged or not a .zst file ({error})") from error


def _narrowed(file: BinaryIO, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    while chunk := file.read(_BUFFER):
        if text := decoder.decode(chunk):
            yield text.encode()


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._left = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._left or next(self._chunks, b"")
        size = min(len(view), len(data))
        view[:size], self._left = data[:size], data[size:]
        return size
