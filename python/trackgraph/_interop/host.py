"""Host copies of users' arrays, for the tables, files and plots that Python makes."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from trackgraph._bridge import engine
from trackgraph._bridge.gpu_view import GpuView
from trackgraph._interop.arrays import ArrayLike, as_array


def host_array(name: str, value: ArrayLike) -> NDArray[Any]:
    """Return any one-dimensional array as NumPy, downloading it if it is on a GPU."""
    array = as_array(name, value)
    if not isinstance(array, GpuView):
        return array
    copy: NDArray[Any] = engine.copy("cpu", array=array)
    return copy
