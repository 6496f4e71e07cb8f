"""Parquet and Arrow IPC files, and the format version that ours carry."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from trackgraph._bridge.memory import afford
from trackgraph._formats.naming import natural_order

FORMAT_KEY, FORMAT = b"trackgraph.format", 1
PARQUET, IPC_FILE, IPC_STREAM = MAGIC = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"


def parts_of(folder: Path) -> list[Path]:
    """Return the files of a table that was saved in parts, as Spark and Dask do."""
    files = (p for p in folder.rglob("*") if p.suffix.lower() in (".parquet", ".pq", ".parq"))
    shown = (p for p in files if all(name[0] not in "._" for name in p.relative_to(folder).parts))
    return sorted(filter(Path.is_file, shown), key=natural_order)


def keys_of(folder: Path, part: Path) -> dict[str, str]:
    """Return the values that a part's folders are named after, as in event_id=7."""
    levels = (level.partition("=") for level in part.relative_to(folder).parts[:-1])
    return {key: unquote(value) for key, is_key, value in levels if is_key}


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Report Arrow's errors as damage to a file."""
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise ValueError(
            f"{path}: the file is damaged or cut short, and not a whole Parquet file or Arrow file "
            f"({error})"
        ) from None


def open_parquet(path: Path, raw: bytes | None = None) -> pq.ParquetFile:
    """Open a file, or its contents, so that its pages are verified and read a few at a time."""
    with blaming(path):
        source = path if raw is None else pa.BufferReader(raw)
        file = pq.ParquetFile(
            source, page_checksum_verification=True, pre_buffer=False, buffer_size=1 << 18
        )
    _refuse_newer(path, file.schema_arrow)
    return file


def read_parquet(path: Path, file: pq.ParquetFile, names: list[str] | None = None) -> pa.Table:
    """Return some columns of an open file, or all."""
    afford(path, unpacked_size(file.metadata, names))
    with blaming(path):
        table = file.read(names)
        table.validate(full=True)
    return table


def ipc_batches(path: Path, source: pa.NativeFile) -> Iterator[pa.RecordBatch]:
    """Yield the batches of an Arrow IPC file or stream, and an empty one if it has none."""
    with blaming(path), source:
        if source.read_at(len(IPC_FILE), 0) == IPC_FILE:
            reader = pa.ipc.open_file(source)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            source.seek(0)
            batches = reader = pa.ipc.open_stream(source)
        _refuse_newer(path, reader.schema)
        batch = None
        for batch in batches:
            batch.validate(full=True)
            yield batch
        if batch is None:
            yield pa.RecordBatch.from_pylist([], reader.schema)


def _refuse_newer(path: Path, schema: pa.Schema) -> None:
    if is_newer(schema):
        version = schema.metadata[FORMAT_KEY].decode(errors="replace")
        raise ValueError(
            f"{path}: this is in format {version}, and this version of trackgraph reads up to "
            f"{FORMAT}; upgrade trackgraph"
        )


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
    table = pa.table(columns, metadata={FORMAT_KEY: str(FORMAT), **metadata})
    pq.write_table(table, sink, write_page_checksum=True)
    return bytes(sink.getvalue())
