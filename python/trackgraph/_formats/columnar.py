"""Parquet and Arrow IPC files, and the format version that ours carry."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from trackgraph._bridge.memory import afford

FORMAT_KEY, FORMAT = b"trackgraph.format", 1


def is_columnar(raw: bytes) -> bool:
    """Tell whether a file begins as Parquet or Arrow IPC does."""
    return raw.startswith((b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"))


def decode(path: Path, raw: bytes) -> pa.Table:
    """Return the table in a Parquet or Arrow IPC file."""
    try:
        if raw.startswith(b"PAR1"):
            file = pq.ParquetFile(pa.BufferReader(raw))
            afford(path, unpacked_size(file.metadata))
            table = file.read()
        else:
            reader = pa.ipc.open_file if raw.startswith(b"ARROW1") else pa.ipc.open_stream
            table = reader(pa.BufferReader(raw)).read_all()
        table.validate(full=True)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise ValueError(f"{path}: the file is damaged or cut short ({error})") from None
    if is_newer(table.schema):
        version = table.schema.metadata[FORMAT_KEY].decode(errors="replace")
        raise ValueError(
            f"{path}: this is in format {version}, and this version of trackgraph reads up to "
            f"{FORMAT}; upgrade trackgraph"
        )
    return table


def is_newer(schema: pa.Schema) -> bool:
    """Tell whether a later release wrote a table."""
    version = (schema.metadata or {}).get(FORMAT_KEY, b"0")
    return not version.isdigit() or int(version) > FORMAT


def unpacked_size(metadata: pq.FileMetaData, names: Collection[str] | None = None) -> int:
    """Estimate the memory for a Parquet file's columns, in which a repeated value takes no room."""
    size = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            if names is None or chunk.path_in_schema in names:
                size += max(8 * chunk.num_values, chunk.total_uncompressed_size)
    return size


def encode(columns: Mapping[str, Any], metadata: Mapping[bytes, bytes | str]) -> bytes:
    """Return the contents of a Parquet file."""
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns, metadata={FORMAT_KEY: str(FORMAT), **metadata}), sink)
    return bytes(sink.getvalue())
