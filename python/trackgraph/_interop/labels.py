"""The rules for values that carry labels, as those of a pandas Series or a mapping do.

A Series whose index has a name is matched by its labels, where there are ids to match them with.
Any other goes by row order. That is refused if its rows have been reordered, because the user may
then mean either the old order or the new one.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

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
    """Like `labelled`, but only for an index of integers that has a name."""
    if isinstance(values, Mapping):
        return labelled(values)
    index = getattr(values, "index", None)
    is_named = getattr(index, "name", None) is not None and np.asarray(index).dtype.kind in "iu"
    return labelled(values) if is_named else None


def aligned(name: str, values: Any, ids: Any = None, beside: Any = None) -> Any:
    """Return values in the order of the rows that they describe.

    `ids` has the id of each row, if the rows have ids. `beside` is the argument that sets the order
    of the rows, if that may be a Series too.
    """
    if not hasattr(values, "keys"):  # Mappings and Series have this, and arrays do not.
        return values
    if _share_index(values, beside) or _share_index(values, ids):
        return values
    if ids is None or not (by_id := named_labels(values)):
        refuse_reordered(name, values, beside)
        return values
    labels, ids = host_array(f"the labels of {name}", by_id[0]), host_array("hit_ids", ids)
    if np.array_equal(labels, ids):  # An id may then be there twice, as that of a strip is.
        return by_id[1]
    rows = find_ids(labels, ids)
    problem = None
    if len(lost := np.flatnonzero(rows < 0)):
        problem = f"no entry for the id {ids[lost[0]]}"
    elif len(again := np.flatnonzero(find_ids(labels, labels) != np.arange(len(labels)))):
        problem = f"several entries for the id {labels[again[0]]}"
    if problem:
        raise ValueError(
            f"{name} is matched by its index, but has {problem}; "
            "to take it in row order, pass it as a NumPy array"
        )
    return values.iloc[rows] if hasattr(values, "iloc") else host_array(name, by_id[1])[rows]


def refuse_reordered(name: str, values: Any, beside: Any = None) -> None:
    """Raise for a Series or a frame that goes by row order, if that order is in doubt.

    There is no doubt if `beside`, which sets the order of the rows, has the same index.
    """
    if not hasattr(values, "iloc") or _share_index(values, beside):
        return
    if is_reordered(values.index):
        raise ValueError(
            f"{name} is a Series whose index shows that its rows were reordered; pass "
            f"{name}.sort_index() for their old order, or {name}.to_numpy() for the new one"
        )
    if hasattr(beside, "iloc") and is_reordered(beside.index):
        raise ValueError(
            f"{name} is a Series with another index than the reordered one that it goes with; "
            f"take both from one frame, or pass {name}.to_numpy() to go by row order"
        )


def _share_index(values: Any, other: Any) -> bool:
    return hasattr(values, "iloc") and hasattr(other, "iloc") and values.index.equals(other.index)


def is_reordered(index: Any) -> bool:
    """Tell whether an index shows that its rows were sorted or shuffled."""
    if index.is_monotonic_increasing:
        return False
    if index.is_unique or index.dtype.kind not in "iu":
        return True
    # Frames that were concatenated each count their rows from 0 again.
    labels = host_array("the index", index)
    return bool(labels[1:][labels[1:] < labels[:-1]].any())
