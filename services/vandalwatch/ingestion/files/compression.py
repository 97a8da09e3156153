"""Unpacks a file as a stream. Its first bytes, not its name, say how it is packed."""

import bz2
import gzip
import io
import lzma
import os
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import py7zr
from py7zr.io import NullIO, Py7zIO, WriterFactory

from vandalwatch.domain.errors import InvalidInputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# What a read raises when the packed data is damaged or cut off.
DAMAGE = (EOFError, OSError, lzma.LZMAError, zlib.error, zstd.ZstdError)
_ZSTD_WINDOW_LOG = 31  # Histories are packed with `zstd --long`, which the default limit refuses.


def describe_damage(error: Exception) -> str:
    if isinstance(error, EOFError):
        return "the compressed file is cut off"
    return f"the file is damaged ({error})"


@contextmanager
def unpacked(file: io.BufferedReader) -> Iterator[io.BufferedReader]:
    magic = file.peek(6)
    stream: io.BufferedIOBase
    if magic.startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=file)
    elif magic.startswith(b"BZh"):
        stream = bz2.BZ2File(file)
    elif magic.startswith((b"\xfd7zXZ", b"\x5d\x00\x00")):
        stream = lzma.LZMAFile(file)  # noqa: SIM115 - The reader below closes it.
    elif magic.startswith(b"\x28\xb5\x2f\xfd") or magic[1:4] == b"\x2a\x4d\x18":
        stream = zstd.ZstdFile(file, options={zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG})
    elif magic.startswith(b"7z\xbc\xaf\x27\x1c"):
        if not file.seekable():
            raise InvalidInputError("7z cannot be read from a pipe; name the file")
        stream = _SevenZipFile(file)
    elif magic.startswith(b"PK\x03\x04"):
        raise InvalidInputError("this is a zip archive; unpack it, or pack it as gz, bz2, xz, zst or 7z")
    else:
        yield file
        return
    reader: io.BufferedReader = io.BufferedReader(_Eager(stream))
    with reader:
        yield reader


class _Eager(io.RawIOBase):
    """Hands on each piece as it is unpacked, so that damage loses none of the data before it."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "memoryview") -> int:  # type: ignore[override]
        return self._stream.readinto1(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


class _SevenZipFile(io.BufferedIOBase):
    """py7zr can only push what it unpacks, so a thread pushes it into a pipe for us to pull from."""

    def __init__(self, file: BinaryIO) -> None:
        read_end, write_end = os.pipe()
        self._pipe = os.fdopen(read_end, "rb")
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._unpack, args=(file, write_end), daemon=True)
        self._thread.start()

    def _unpack(self, file: BinaryIO, write_end: int) -> None:
        try:
            with open(write_end, "wb", closefd=False) as pipe, py7zr.SevenZipFile(file) as archive:
                members = [member for member in archive.list() if not member.is_directory]
                if len(members) != 1:
                    raise ValueError(f"it holds {len(members)} files, not one")
                archive.extractall(factory=_PipeWriter(pipe))
        except Exception as error:  # noqa: BLE001 - py7zr has no one error for a bad archive.
            self._error = error
        finally:
            os.close(write_end)

    def read1(self, size: int = -1, /) -> bytes:
        data = self._pipe.read1(size)
        if not data and self._error:
            raise OSError(f"7z: {self._error}")
        return data

    def close(self) -> None:
        self._pipe.close()  # The thread's next write fails, which ends it.
        self._thread.join()
        super().close()


class _PipeWriter(NullIO, WriterFactory):
    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe

    def create(self, filename: str) -> Py7zIO:
        return self

    def write(self, data: bytes | bytearray) -> int:
        return self._pipe.write(data)
