"""The one way in for tables. Whatever users bring becomes a list of named columns."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

# The names under which pandas and Dask store row numbers that had none.
_ROW_LABEL = re.compile(r"__index_level_\d+__|__null_dask_index__")


class Column(NamedTuple):
    """A column as its library holds it, which may be on a GPU."""

    name: Any
    values: Any
    is_index: bool = False


def columns_of(name: str, table: Any, first_row: int | None = None) -> list[Column]:
    """Return the columns of a mapping, a data frame, an Arrow table or an array of records.

    A named index follows the other columns, and one without a name is left out. If the table is
    only a run of the rows that were saved, `first_row` says where it begins.
    """
    awkward, polars = sys.modules.get("awkward"), sys.modules.get("polars")
    if polars and isinstance(table, polars.LazyFrame):
        table = table.collect()
    if polars and isinstance(table, polars.DataFrame):  # Arrow may lack an unused column's type.
        return [
            Column(column.name, column) for column in table if not _ROW_LABEL.fullmatch(column.name)
        ]
    if hasattr(type(table), "compute"):
        raise TypeError(f"{name} is a Dask collection; pass the result of its compute()")
    if hasattr(table, "iloc") and hasattr(table, "columns"):  # pandas and cuDF
        index = table.index
        levels = [(n, index.get_level_values(n)) for n in index.names if n is not None]
        columns = [Column(n, table.iloc[:, i]) for i, n in enumerate(table.columns)]
        return columns + [Column(n, level, True) for n, level in levels if n not in table.columns]
    if awkward and isinstance(table, (awkward.Array, awkward.Record)) and table.fields:
        return [Column(field, table[field]) for field in table.fields]
    if isinstance(table, np.ndarray) and table.dtype.names:
        return [Column(field, table[field]) for field in table.dtype.names]
    if hasattr(table, "__arrow_c_stream__") or isinstance(table, (pa.RecordBatch, pa.StructArray)):
        return _from_arrow(name, table, first_row)
    if isinstance(table, Mapping) or (hasattr(table, "keys") and hasattr(table, "__getitem__")):
        return [Column(key, table[key]) for key in list(table.keys())]
    advice = "; a file must be read first" if isinstance(table, (str, os.PathLike)) else ""
    raise TypeError(
        f"{name} must be a DataFrame, an Arrow table or a dict, not {type(table).__name__}{advice}"
    )


def unnamed_index(table: Any) -> NDArray[Any] | None:
    """Return the integers of a pandas frame's index that has no name, also after Parquet."""
    labels = None
    if hasattr(table, "iloc") and table.index.names == [None]:
        labels = table.index.to_numpy()
    elif isinstance(table, (pa.Table, pa.RecordBatch)):
        names = list(filter(_ROW_LABEL.fullmatch, table.column_names))
        labels = np.asarray(table[names[0]]) if len(names) == 1 else None
        # pandas keeps an index of evenly spaced numbers in the metadata alone.
        for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
            if isinstance(index, dict) and index["name"] is None:
                spaced = range(index["start"], index["stop"], index["step"])
                labels = np.array(spaced) if len(spaced) == table.num_rows else None
    return labels if labels is not None and labels.dtype.kind in "iu" else None


def _from_arrow(name: str, source: Any, first_row: int | None) -> list[Column]:
    try:
        table = source if isinstance(source, (pa.Table, pa.RecordBatch)) else pa.table(source)
    except (pa.ArrowException, OverflowError) as error:
        raise ValueError(f"{name} is not a table: {error}") from None
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", [])
    columns = [
        Column(column, values, column in indexes)
        for column, values in zip(table.schema.names, table.columns, strict=True)
        if not _ROW_LABEL.fullmatch(column)
    ]
    # pandas keeps an index of evenly spaced numbers in the metadata alone.
    for index in indexes:
        if isinstance(index, dict) and index["name"] not in (None, *table.schema.names):
            labels = range(index["start"], index["stop"], index["step"])
            if first_row is not None:
                labels = labels[first_row : first_row + table.num_rows]
            if len(labels) == table.num_rows:
                values = np.arange(labels.start, labels.stop, labels.step)
                columns.append(Column(index["name"], pa.array(values), True))
    return columns
