"""A checksum of a whole Parquet file.

Parquet's own checksums cover the values in each page. They leave out the pages' headers and the
footer, which holds the schema and our metadata. So we add a CRC-32 of all the file's bytes:

    PAR1  pages  marker  CRC-32  footer  length of the footer  PAR1

Other readers never see it, because they find the footer from the end of the file, and the pages by
their offsets. It is not in the metadata, since a program that edits a table copies that along.
"""

from __future__ import annotations

import functools
import io
import zlib
from pathlib import Path
from typing import BinaryIO

from trackgraph._formats.tables import file_io

_MARKER = b"trackgraph.crc32"
_SIZE = len(_MARKER) + 4
_TAIL = 8  # the length of the footer, and PAR1
_LARGE = 32 << 20  # bytes


def added_to(contents: memoryview) -> bytes:
    """Return the contents of a Parquet file with the checksum in place."""
    footer = len(contents) - _TAIL - int.from_bytes(contents[-_TAIL:-4], "little")
    checksum = zlib.crc32(contents).to_bytes(4, "little")
    return b"".join([contents[:footer], _MARKER, checksum, contents[footer:]])


def verify(path: Path, contents: bytes | None = None) -> bool:
    """Return whether a file has our checksum, and raise ValueError if that does not match."""
    if contents is not None:
        return _verify(path, io.BytesIO(contents))
    # A large file is opened again for each part that is read, so its verdict is remembered.
    version = file_io.version(path)
    return (_remembered if version.size >= _LARGE else _verify_file)(path, version)


def _verify_file(path: Path, version: file_io.Version) -> bool:
    with path.open("rb") as file:
        return _verify(path, file)


_remembered = functools.lru_cache(maxsize=1024)(_verify_file)


def _verify(path: Path, file: BinaryIO) -> bool:
    tail = file.seek(max(file.seek(0, io.SEEK_END) - _TAIL, 0))
    start = tail - int.from_bytes(file.read(4), "little") - _SIZE
    file.seek(max(start, 0))
    if start < 0 or not (stored := file.read(_SIZE)).startswith(_MARKER):
        return False
    checksum = 0
    for first, limit in ((0, start), (start + _SIZE, tail + _TAIL)):
        for offset in range(file.seek(first), limit, file_io.PIECE):
            checksum = zlib.crc32(file.read(min(file_io.PIECE, limit - offset)), checksum)
    if stored != _MARKER + checksum.to_bytes(4, "little"):
        raise ValueError(f"{path}: the file is damaged, because its checksum does not match")
    return True
