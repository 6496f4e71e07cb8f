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
from trackgraph._formats.tables import parquet_checksum
from trackgraph._formats.tables.file_names import natural_order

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
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise ValueError(
            f"{path}: the file is damaged or cut short, and not a whole Parquet file or Arrow file "
            f"({error})"
        ) from None


def open_parquet(
    path: Path, raw: bytes | None = None, footer: pq.FileMetaData | None = None
) -> pq.ParquetFile:
    """Open a file, or its contents. Its checksums are verified, and its pages read as needed.

    The `footer` of a file that was opened before saves parsing and verifying it again.
    """
    if footer is None:
        parquet_checksum.verify(path, raw)
    with blaming(path):
        file = pq.ParquetFile(
            path if raw is None else pa.BufferReader(raw),
            metadata=footer,
            page_checksum_verification=True,
            pre_buffer=False,
            buffer_size=1 << 18,
        )
        schema = file.schema_arrow
    _refuse_newer(path, schema)
    return file


def read_parquet(path: Path, file: pq.ParquetFile, names: list[str] | None = None) -> pa.Table:
    """Return some columns of an open file, or all."""
    with blaming(path):
        afford(path, sum(unpacked_size(file, i, names) for i in range(file.num_row_groups)))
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


class NewerFormatError(ValueError):
    """A later release wrote the file."""


def _refuse_newer(path: Path, schema: pa.Schema) -> None:
    version = (schema.metadata or {}).get(FORMAT_KEY, b"0")
    if not version.isdigit() or int(version) > FORMAT:
        raise NewerFormatError(
            f"{path}: this is in format {version.decode(errors='replace')}, and this version of "
            f"trackgraph reads up to {FORMAT}; upgrade trackgraph"
        )


def unpacked_size(file: pq.ParquetFile, group: int, names: Collection[str] | None = None) -> int:
    """Estimate the memory for the columns of a row group, which may be far more than on disk."""
    rows = file.metadata.row_group(group)
    columns = {i: c for i, c in enumerate(file.schema) if names is None or c.path in names}
    values = len(columns) * rows.num_rows
    if any(column.max_repetition_level for column in columns.values()):
        # Only the metadata of a column of lists tells how many values it has. If that metadata is
        # damaged, asking pyarrow for it aborts the process, whereas reading a row raises.
        next(file.iter_batches(1, [group], names, use_threads=False), None)
        values = sum(rows.column(i).num_values for i in columns)
    return int(max(8 * values, rows.total_byte_size if names is None else 0))


def encode(columns: Mapping[str, Any], metadata: Mapping[bytes, bytes | str]) -> bytes:
    """Return the contents of a Parquet file, with a checksum for each page and for the whole."""
    sink = pa.BufferOutputStream()
    table = pa.table(columns).replace_schema_metadata({FORMAT_KEY: str(FORMAT), **metadata})
    pq.write_table(table, sink, write_page_checksum=True)
    return parquet_checksum.added_to(memoryview(sink.getvalue()))
