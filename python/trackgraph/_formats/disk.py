"""Opening files, and replacing them safely."""

from __future__ import annotations

import contextlib
import gzip
import io
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path

from trackgraph._bridge.memory import afford

_PIECE = 1 << 22
_LONGEST_NAME = 240  # bytes, so that a temporary name stays within 255


def as_path(name: str, value: object) -> Path:
    """Return a path, with a leading ~ expanded."""
    if not isinstance(value, (str, bytes, os.PathLike)):
        raise TypeError(f"{name} must be a path, not {type(value).__name__}")
    return Path(os.path.expanduser(os.fsdecode(value)))  # noqa: PTH111  Path raises for ~draft.csv.


def plain_name(path: Path) -> str:
    """Return a file's name without the ending of its compression."""
    return path.name[:-3] if path.suffix.lower() == ".gz" else path.name


def plain_suffix(path: Path) -> str:
    """Return the ending that tells a file's format, in lower case."""
    return Path(plain_name(path)).suffix.lower()


def contents(path: Path) -> bytes:
    """Return a file's bytes, decompressed if they are gzip."""
    with path.open("rb") as file:
        afford(path, size := os.fstat(file.fileno()).st_size)
        raw = file.read() if size else _drain(path, file)
    try:
        is_gzip = raw.startswith(b"\x1f\x8b")
        return _drain(path, gzip.GzipFile(fileobj=io.BytesIO(raw))) if is_gzip else raw
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{path}: the gzip data is damaged ({error})") from None


def _drain(path: Path, stream: io.BufferedIOBase) -> bytes:
    """Read a stream of unknown length for as long as there is memory."""
    whole = io.BytesIO()
    while piece := stream.read(_PIECE):
        afford(path, len(piece) + whole.tell() // 8)  # The buffer grows by an eighth.
        whole.write(piece)
    return whole.getvalue()


def replace_contents(path: Path, data: bytes) -> None:
    """Write a file, as gzip if its name says so. A failure leaves any old file whole."""
    with _replacing(path.resolve()) as temporary, temporary.open("xb") as file:
        file.write(data if plain_name(path) == path.name else gzip.compress(data, mtime=0))
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[Path]:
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
