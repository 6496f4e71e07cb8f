"""Values that are keyed by id, as those of a mapping or a Series are."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from trackgraph._interop.caller import warn
from trackgraph._interop.host import host_array
from trackgraph._interop.ids import find_ids


def labelled(values: Any) -> tuple[Any, Any] | None:
    """Return the labels and the values of a mapping or a Series, or None for a plain array.

    A Series whose index merely counts its rows is a plain array.
    """
    if isinstance(values, Mapping):
        return list(values), list(values.values())
    if not hasattr(values, "iloc") or values.ndim != 1:
        return None
    index = values.index
    counts_rows = type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)
    return None if counts_rows and index.name is None else (index, values)


def named_labels(values: Any) -> tuple[Any, Any] | None:
    """Like `labelled`, but only for integers, and only for an index with a name.

    The columns of a frame that was sorted or filtered have an index too, which means nothing.
    """
    if isinstance(values, Mapping):
        return labelled(values)
    index = getattr(values, "index", None)
    is_named = getattr(index, "name", None) is not None and np.asarray(index).dtype.kind in "iu"
    return labelled(values) if is_named else None


def aligned(name: str, values: Any, ids: Any) -> Any:
    """Return labelled values in the order of some ids. Any others stay as they are."""
    if ids is None or not (by_id := named_labels(values)):
        return values
    labels, ids = host_array(f"the labels of {name}", by_id[0]), host_array("hit_ids", ids)
    if np.array_equal(labels, ids):  # An id may then be there twice, as that of a strip is.
        return host_array(name, by_id[1])
    rows = find_ids(labels, ids)
    if len(lost := np.flatnonzero(rows < 0)):
        raise ValueError(
            f"{name} is labelled, but has no entry for the id {ids[lost[0]]}; "
            "to take it by position, pass it as a NumPy array"
        )
    return host_array(name, by_id[1])[rows]


def warn_if_reordered(name: str, values: Any, beside: Any = None) -> None:
    """Warn of a Series that is taken by position, though its index holds the same positions.

    If what it describes is a Series too, the two will have been reordered together.
    """
    if not hasattr(values, "iloc") or hasattr(beside, "iloc") or not labelled(values):
        return
    index = values.index
    if index.dtype.kind not in "iu" or index.is_monotonic_increasing:
        return
    if np.array_equal(np.sort(index), np.arange(len(index))):
        warn(
            f"{name} is a Series whose rows were reordered, and is taken in their new order; "
            f"pass {name}.sort_index() for the old order, or {name}.to_numpy() for the new"
        )
