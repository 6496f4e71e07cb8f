"""The keys by which hits are ordered from the inside out.

The public argument `radius` is such an ordering key: any number that grows along a track. It is not
r, the distance from the beam line, which can fall along a track that curls or runs forward.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from trackgraph._interop.host import host_array


def distance_from_origin(r: Any, z: Any) -> Any:
    """Return the ordering key of the hits in tables and in ACTS's events."""
    return np.hypot(r, z)


def squared_distance(r: Any, z: Any) -> Any:
    """Return r² + z², which is acorn's ordering key, on the device of r and z."""

    def widened(values: Any) -> Any:
        # In half precision, the square of 256 mm is already infinite.
        if hasattr(values, "element_size"):
            return values.float() if values.element_size() < 4 else values
        values = host_array("r and z", values)
        return values if values.dtype.kind == "f" else values.astype("float64")

    return widened(r) ** 2 + widened(z) ** 2
