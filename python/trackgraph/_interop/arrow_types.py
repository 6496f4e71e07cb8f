"""Undoes Arrow's many ways to store the same values, so that nothing else has to know of them."""

from __future__ import annotations

import sys
from typing import Any

import pyarrow as pa

from trackgraph._bridge import arrow_device


def as_arrow(value: Any) -> pa.Array | None:
    """Return a value as one plain Arrow array, or None unless it is Arrow data on the host."""
    if arrow_device.imported(value):
        return None
    awkward = sys.modules.get("awkward")
    if awkward and isinstance(value, awkward.Array):
        value = awkward.to_arrow(value, extensionarray=False)
    if isinstance(value, (pa.Array, pa.ChunkedArray)):
        return plain(value)
    if hasattr(value, "__arrow_c_array__") or hasattr(value, "__arrow_c_device_array__"):
        return plain(pa.array(value))
    return plain(pa.chunked_array(value)) if hasattr(value, "__arrow_c_stream__") else None


def plain(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return numbers, booleans, large strings or lists. Numbers in one piece are not copied."""
    if isinstance(array, pa.ChunkedArray):
        chunks = [plain(chunk) for chunk in array.chunks or [pa.nulls(0, array.type)]]
        return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)
    kind = array.type
    if pa.types.is_primitive(kind):
        return array
    if isinstance(kind, pa.BaseExtensionType):
        return plain(array.storage)
    if pa.types.is_dictionary(kind):
        return plain(array.dictionary).take(array.indices)
    if pa.types.is_run_end_encoded(kind):
        import pyarrow.compute as pc

        return plain(pc.run_end_decode(array))
    if pa.types.is_string(kind) or pa.types.is_string_view(kind):
        return array.cast(pa.large_string())
    if pa.types.is_decimal(kind):  # Databases export their integers so.
        return array.cast(pa.int64() if kind.scale == 0 else pa.float64())
    return array


def is_text(array: pa.Array) -> bool:
    """Tell whether a plain array holds strings."""
    return bool(array.type == pa.large_string())


def is_lists(array: pa.Array) -> bool:
    """Tell whether a plain array holds lists, of any of Arrow's kinds."""
    return hasattr(array, "value_lengths")


def refuse_nulls(name: str, array: pa.Array) -> None:
    """Raise for the first null of an Arrow array."""
    if array.null_count:
        raise ValueError(f"{name}[{array.is_null().index(True).as_py()}] is null")
