"""A pandas Series that has a value for each edge, under the rules of `_interop.labels`.

The labels of edges are the index of the rows that they came from, and may be of any type.
"""

from __future__ import annotations

from typing import Any

from trackgraph._interop.labels import is_reordered, refuse_reordered


def index_of(values: Any) -> Any:
    """Return the index of a Series, or None for anything else."""
    return values.index if hasattr(values, "iloc") and values.ndim == 1 else None


def labels_of(values: Any) -> Any:
    """Return the index of a Series if it has a name, and otherwise None."""
    index = index_of(values)
    return None if index is None or None in index.names else index


def labels_to_keep(values: Any) -> Any:
    """Return the index of a Series if a mask must agree with it: it has a name, or is reordered."""
    index = index_of(values)
    return index if index is not None and (None not in index.names or is_reordered(index)) else None


def in_order(name: str, values: Any, labels: Any, beside: Any = None) -> Any:
    """Return values in the order of some edges.

    `labels` is their named index, or None. `beside` is the argument that sets their order.
    """
    index = index_of(values)
    if index is not None and labels is not None and index.names == labels.names:
        if index.equals(labels):
            return values
        if not index.is_unique or not labels.isin(index).all():
            raise ValueError(
                f"the index of {name} must have each label of the edges exactly once; "
                f"to take it by row order, pass {name}.to_numpy()"
            )
        return values.reindex(labels)
    refuse_reordered(name, values, beside)
    return values
