"""Points in a learned space, in the engine's form."""

from __future__ import annotations

from typing import Any

from trackgraph._interop.arrays import ArrayLike, as_optional, as_points
from trackgraph._interop.labels import aligned, named_labels


def engine_points(
    name: str, points: ArrayLike, batch: ArrayLike | None, batch_name: str = "batch"
) -> dict[str, Any]:
    """Return points with the event number of each, if they have any."""
    values, dimensions = as_points(name, points)
    return {
        "values": values,
        "dimensions": dimensions,
        "batch": by_point(batch_name, batch, points),
    }


def by_point(name: str, values: ArrayLike | None, points: Any) -> Any:
    """Return an optional argument that has a value for each point, in the order of the points."""
    if hasattr(values, "keys"):
        # The results refer to the rows as they stand, so the arguments need only agree.
        rows = points.index.to_series() if hasattr(points, "iloc") else None
        ids = by_id[0] if (by_id := named_labels(rows)) else None
        values = aligned(name, values, ids, rows)
    return as_optional(name, values)
