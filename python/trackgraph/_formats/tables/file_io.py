"""Opening files, and replacing them safely."""

from __future__ import annotations

import contextlib
import hashlib
import io
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from trackgraph._bridge import engine
from trackgraph._bridge.memory import afford

PIECE = 1 << 22  # bytes
_LONGEST_NAME = 240  # bytes, so that a temporary name stays within 255
_CODEC_BY_ENDING = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_CODEC_BY_MAGIC = {b"\x1f\x8b\x08": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f": "zstd"}


def as_path(name: str, value: object) -> Path:
    """Return a path, with a leading ~ expanded."""
    if not isinstance(value, (str, bytes, os.PathLike)):
        raise TypeError(f"{name} must be a path, not {type(value).__name__}")
    return Path(os.path.expanduser(os.fsdecode(value)))  # noqa: PTH111  Path raises for ~draft.csv.


def plain_name(path: Path) -> str:
    """Return a file's name without the ending of its compression."""
    return path.stem if path.suffix.lower() in _CODEC_BY_ENDING else path.name


def plain_suffix(path: Path) -> str:
    """Return the ending that tells a file's format, in lower case."""
    return Path(plain_name(path)).suffix.lower()


def existing(path: Path) -> Path | None:
    """Return a file, or else a compressed one of that name, or None."""
    packed = (path.with_name(path.name + ending) for ending in _CODEC_BY_ENDING)
    return next(filter(Path.is_file, [path, *packed]), None)


class Version(NamedTuple):
    """What the file system shows of a change to a file."""

    size: int
    modified: int
    status_changed: int  # A program can set the other time back, but not this one.


def version(path: Path) -> Version:
    """Return a value that is different after a file has been written or replaced."""
    status = path.stat()
    return Version(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def digest(path: Path) -> str:
    """Return the SHA-256 hash of a file's bytes."""
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        while piece := file.read(PIECE):
            hashed.update(piece)
    return hashed.hexdigest()


def pieces(path: Path) -> Iterator[bytes]:
    """Yield a file's bytes, unpacked. All pieces but the last have the same size."""
    with path.open("rb") as file:
        codec = _CODEC_BY_MAGIC.get(file.peek(3)[:3])
        try:
            stream = file if codec is None else pa.CompressedInputStream(file, codec)
            while piece := stream.read(PIECE):
                yield piece
        except (OSError, pa.ArrowException) as error:
            if codec is None:
                raise
            raise ValueError(f"{path}: the compressed data is damaged ({error})") from None


def joined(path: Path, parts: Iterator[bytes]) -> bytes:
    """Join a file's pieces for as long as there is memory."""
    whole = io.BytesIO()
    for piece in parts:
        afford(path, len(piece) + whole.tell() // 8)  # The buffer grows by an eighth.
        whole.write(piece)
    return whole.getvalue()


def contents(path: Path) -> bytes:
    """Return a file's bytes, unpacked."""
    return joined(path, pieces(path))


def replace_contents(path: Path, data: bytes) -> None:
    """Write a file, compressed if its name says so. A failure leaves any old file whole."""
    if codec := _CODEC_BY_ENDING.get(path.suffix.lower()):
        data = _compressed(data, codec)
    with replacing(path.resolve()) as temporary, temporary.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _compressed(data: bytes, codec: str) -> bytes:
    """Compress with a checksum, which gzip and bz2 always have and zstd has on request."""
    if codec == "zstd":
        return bytes(engine.compress_zstd("cpu", data=np.frombuffer(data, np.uint8)))
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, codec) as packed:
        packed.write(data)
    return bytes(sink.getvalue())


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name, whose file takes the place of `path` if the block succeeds."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"{path}: there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise FileExistsError(f"{path} is a folder, a pipe or a device, and so is not replaced")
    name = os.fsdecode(os.fsencode(path.name)[:_LONGEST_NAME])
    temporary = path.with_name(f".{name}.{secrets.token_hex(4)}.tmp")
    try:
        yield temporary
        if path.is_file():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
