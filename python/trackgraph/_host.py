"""Host copies of users' arrays, for the tables, files and plots that Python makes."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from trackgraph import _frame
from trackgraph._arrays import ArrayLike, as_array
from trackgraph._gpu_view import GpuView


def host_array(name: str, value: ArrayLike) -> NDArray[Any]:
    """Return any one-dimensional array as NumPy, downloading it if it is on a GPU."""
    array = as_array(name, value)
    if not isinstance(array, GpuView):
        return array
    copy: NDArray[Any] = _frame.call("Copy", "cpu", [array], 1)[0][0]
    return copy
