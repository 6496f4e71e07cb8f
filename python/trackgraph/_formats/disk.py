"""Opening files, and replacing them safely."""

from __future__ import annotations

import contextlib
import gzip
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path


def as_path(name: str, value: object) -> Path:
    """Return a path, with a leading ~ expanded."""
    if not isinstance(value, (str, os.PathLike)):
        raise TypeError(f"{name} must be a path, not {type(value).__name__}")
    return Path(value).expanduser()


def plain_name(path: Path) -> str:
    """Return a file's name without the ending of its compression."""
    return path.name[:-3] if path.suffix.lower() == ".gz" else path.name


def plain_suffix(path: Path) -> str:
    """Return the ending that tells a file's format, in lower case."""
    return Path(plain_name(path)).suffix.lower()


def contents(path: Path) -> bytes:
    """Return a file's bytes, decompressed if they are gzip."""
    raw = path.read_bytes()
    try:
        return gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{path}: the gzip data is damaged ({error})") from None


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
    temporary = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.tmp")
    try:
        yield temporary
        if path.is_file():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
