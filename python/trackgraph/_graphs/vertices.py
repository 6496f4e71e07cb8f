"""Between users' vertex ids and the indices that Go works with."""

from __future__ import annotations

import contextlib
import math
import numbers
import weakref
from bisect import bisect_left
from collections.abc import Set
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._bridge.gpu_view import GpuView
from trackgraph._interop.arrays import ArrayLike, Input, as_array
from trackgraph._interop.arrow_types import as_arrow, is_text, refuse_nulls
from trackgraph._interop.host import host_array
from trackgraph._interop.ids import find_ids
from trackgraph._interop.labels import labelled

# Bisecting for one string takes as long as putting this many into a hash table.
_WORTH_HASHING = 8


class Vertices(NamedTuple):
    """A graph's vertices. Without ids, each vertex is its own index."""

    size: int
    ids: NDArray[Any] | None  # in the order of `ordered_ids`
    were_sorted: bool = False  # whether the user's table of vertices has them in another order

    @property
    def are_objects(self) -> bool:
        """Whether the ids are other than all numbers or all strings, as NetworkX's nodes may be."""
        return (
            self.ids is not None
            and self.ids.dtype == object
            and self.size > 0
            and not isinstance(self.ids[0], str)
        )

    def all_ids(self) -> NDArray[Any]:
        """Return the id of each index."""
        return np.arange(self.size, dtype=np.int32) if self.ids is None else self.ids

    def ids_at(self, positions: NDArray[Any]) -> NDArray[Any]:
        """Return the ids of some indices."""
        return positions if self.ids is None else self.ids[positions]

    def position(self, name: str, vertex: Any) -> int:
        """Return one vertex's index."""
        if hasattr(vertex, "item") and math.prod(getattr(vertex, "shape", ())) == 1:
            vertex = vertex.item()
        if self.ids is None and type(vertex) is int and 0 <= vertex < self.size:
            return vertex
        if not self.are_objects and (
            isinstance(vertex, bool) or not isinstance(vertex, (str, numbers.Real))
        ):
            raise TypeError(f"{name} must be a vertex id, not {vertex!r}")
        try:
            return int(self.positions(name, [vertex])[0])
        except ValueError:
            raise ValueError(f"{name} is {vertex!r}, which is not a vertex") from None

    def positions(self, name: str, ids: ArrayLike) -> NDArray[np.int32]:
        """Return the indices of an array or a set of ids."""
        if isinstance(ids, Set):
            ids = list(ids)
        if self.ids is not None and self.are_objects:
            return _look_up_objects(self.ids, name, ids)
        labels = as_labels(name, ids)
        if labels is not None and (hashed := self._hashed(labels)) is not None:
            return hashed
        given = host_array(name, ids) if labels is None else labels.to_numpy(zero_copy_only=False)
        found, positions = np.zeros(len(given), bool), np.zeros(len(given), np.int64)
        kind = np.dtype(np.int64) if self.ids is None else self.ids.dtype
        if given.dtype == bool and kind != given.dtype:
            raise TypeError(f"{name} must hold vertex ids, not booleans")
        if self.size and given.dtype.hasobject == kind.hasobject:
            with np.errstate(invalid="ignore"):
                alike = given.astype(kind)
            positions = np.clip(self._places(alike), 0, self.size - 1)
            found = (self.ids_at(positions) == alike) & (alike == given)
        if not found.all():
            i = int(np.argmin(found))
            raise ValueError(
                f"{name}[{i}] is {given[i : i + 1].tolist()[0]!r}, which is not a vertex"
            )
        return positions.astype(np.int32)

    def find(self, others: Vertices) -> NDArray[np.intp]:
        """Return our index of each of another graph's vertices, or -1."""
        known, wanted = self.all_ids(), others.all_ids()
        if known.dtype.kind in "iu" and wanted.dtype.kind in "iu":
            return find_ids(known, wanted)
        position = {vertex: i for i, vertex in enumerate(known.tolist())}
        return np.array([position.get(vertex, -1) for vertex in wanted.tolist()], np.intp)

    def _places(self, ids: NDArray[Any]) -> NDArray[Any]:
        """Return the indices of ids of our own type, and any number for one that is no vertex."""
        if self.ids is None:
            return ids
        repays_hashing = ids.dtype.kind in "iu" and len(ids) > self.size
        return find_ids(self.ids, ids) if repays_hashing else np.searchsorted(self.ids, ids)

    def _hashed(self, labels: pa.Array) -> NDArray[np.int32] | None:
        """Return the indices of many strings, or None for a few, or if one is no vertex."""
        if (
            self.ids is None
            or self.ids.dtype != object
            or len(labels) <= self.size // _WORTH_HASHING
        ):
            return None
        import pyarrow.compute as pc  # It is slow to load.

        found = pc.index_in(labels, value_set=pa.array(self.ids, pa.large_string()))
        return None if found.null_count else np.array(found, np.int32)

    def select(self, vertices: ArrayLike | range | None) -> tuple[Input | None, int, int]:
        """Return a list of indices, or None and a range of them."""
        if vertices is None:
            return None, 0, self.size
        if self.ids is not None and isinstance(vertices, range) and vertices.step == 1:
            if self.ids.dtype == object:
                raise TypeError("vertices is a range, but the graph's ids are not numbers")
            first, limit = (
                bisect_left(self.ids, end, key=int) for end in (vertices.start, vertices.stop)
            )
            return None, first, max(first, limit)
        if isinstance(vertices, range) and vertices.step == 1:
            if vertices and (vertices.start < 0 or vertices.stop > self.size):
                raise ValueError(f"vertices is {vertices}, but the graph has {self.size} vertices")
            return (None, vertices.start, vertices.stop) if vertices else (None, 0, 0)
        return self.as_positions("vertices", vertices), 0, 0

    def keyed(self, name: str, values: Any) -> tuple[NDArray[np.int32], Any] | None:
        """Return the indices that a mapping or a Series has values for, and those values.

        The result is None for what goes by index: an array, or a Series with a row for each
        vertex whose index has no name, ascends, and either counts the rows or cannot be of ids.
        """
        if not (by_id := labelled(values)):
            self.refuse_table_order(name, values)
            return None
        index = getattr(values, "index", None)
        is_plain = index is not None and index.name is None and index.dtype.kind in "iu"
        if is_plain and (by_id[0] < self.size).all():
            self.refuse_table_order(name, values)  # Its row numbers could pass for ids.
        try:
            return self.positions(name if index is None else f"{name}.index", by_id[0]), by_id[1]
        except ValueError:
            if is_plain and len(by_id[1]) == self.size and by_id[0].is_monotonic_increasing:
                return None
            raise

    def refuse_table_order(self, name: str, values: Any) -> None:
        """Raise for a Series without ids that may follow the user's table and not the graph."""
        if self.were_sorted and is_series(values):
            raise ValueError(
                f"{name} is a Series without vertex ids, and the graph has sorted the vertices of "
                f"your table; use set_index with the column of ids, or pass {name}.to_numpy() if "
                "it is in the order of vertex_ids"
            )

    def mask_or_positions(self, name: str, chosen: ArrayLike) -> Input:
        """Like `as_positions`, but booleans are a mask."""
        mask = self._mask(name, chosen)
        return self.as_positions(name, chosen) if mask is None else mask

    def chosen_positions(self, name: str, chosen: ArrayLike) -> NDArray[np.int32]:
        """Like `positions`, but booleans are a mask."""
        if (mask := self._mask(name, chosen)) is None:
            return self.positions(name, chosen)
        return np.flatnonzero(host_array(name, mask)).astype(np.int32)

    def listed(self, name: str, chosen: ArrayLike) -> Input:
        """Like `chosen_positions`, but ids that are indices stay where they are."""
        if _are_booleans(name, chosen):
            return self.chosen_positions(name, chosen)
        return self.as_positions(name, chosen)

    def _mask(self, name: str, chosen: ArrayLike) -> Input | None:
        """Return booleans by index, or None for ids. A Series goes by its index."""
        if not _are_booleans(name, chosen):
            return None
        if by_position := self.keyed(name, chosen):
            mask = np.zeros(self.size, bool)
            mask[by_position[0][host_array(name, by_position[1])]] = True
            return mask
        given = as_array(name, chosen)
        if given.shape[0] != self.size:
            raise ValueError(
                f"{name} is a mask of {given.shape[0]} entries, but there are {self.size} vertices"
            )
        return given

    def as_positions(self, name: str, ids: ArrayLike) -> Input:
        """Like `positions`, but ids that are indices stay where they are, for Go to check."""
        is_as_given = self.ids is None and not isinstance(ids, Set)
        return as_array(name, ids) if is_as_given else self.positions(name, ids)


def is_series(values: Any) -> bool:
    """Tell whether values are a column of a data frame, in pandas, Polars or cuDF."""
    return type(values).__name__ == "Series"


def _are_booleans(name: str, chosen: Any) -> bool:
    if isinstance(chosen, (Set, range)):
        return False
    if isinstance(chosen, (list, tuple)) or getattr(chosen, "dtype", None) is np.dtype(object):
        return len(chosen) > 0 and all(isinstance(value, (bool, np.bool_)) for value in chosen)
    return as_labels(name, chosen) is None and as_array(name, chosen).dtype == bool


def ordered_ids(nodes: list[Any]) -> NDArray[Any]:
    """Return ids in ascending order. If they cannot be compared, any strings come last."""
    if all(isinstance(node, (int, float, np.number)) for node in nodes):
        with contextlib.suppress(ValueError):  # Some integers need more than 64 bits.
            return np.sort(host_array("nodes", nodes))
    try:
        nodes = sorted(nodes)
    except TypeError:
        nodes = sorted(nodes, key=lambda node: isinstance(node, str))
    return np.fromiter(nodes, object, len(nodes))


# The index of each id, for as long as the array of ids with this address lives.
_positions_of_objects: dict[int, dict[Any, int]] = {}


def _look_up_objects(known: NDArray[Any], name: str, ids: Any) -> NDArray[np.int32]:
    if (positions := _positions_of_objects.get(id(known))) is None:
        positions = _positions_of_objects[id(known)] = {node: i for i, node in enumerate(known)}
        weakref.finalize(known, _positions_of_objects.pop, id(known), None)
    found = [positions.get(node, -1) for node in ids]
    if -1 in found:
        i = found.index(-1)
        raise ValueError(f"{name}[{i}] is {list(ids)[i]!r}, which is not a vertex")
    return np.array(found, np.int32)


def as_labels(name: str, ids: Any) -> pa.Array | None:
    """Return ids as an Arrow array if they are strings, and otherwise None."""
    kind = getattr(getattr(ids, "dtype", None), "kind", None)
    if kind in ("i", "u", "f", "b") or hasattr(ids, "__cuda_array_interface__"):
        return None
    # NumPy's objects may be of mixed types, and an index of pandas has no Arrow form.
    if kind == "O" and (ids.dtype == np.dtype(object) or not hasattr(ids, "__arrow_c_stream__")):
        ids = np.asarray(ids)
    array = as_arrow(ids)
    if array is None:
        if not isinstance(ids, (list, tuple, np.ndarray)) or not any(
            isinstance(i, str) for i in ids
        ):
            return None
        try:
            array = pa.array(ids if kind == "O" else list(ids), pa.large_string())
        except pa.ArrowTypeError:
            i, odd = next((i, value) for i, value in enumerate(ids) if not isinstance(value, str))
            raise TypeError(
                f"{name} mixes strings with other ids: {name}[{i}] is {odd!r}"
            ) from None
    if not is_text(array):
        return None
    refuse_nulls(name, array)
    return array


def number_labels(source: pa.Array, target: pa.Array) -> tuple[Any, Any, NDArray[Any]]:
    """Return the indices of ids that Go cannot renumber, and the distinct ids in order."""
    import pyarrow.compute as pc

    encoded = pa.concat_arrays([source, target]).dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    positions = ranks[encoded.indices.to_numpy()]
    ids = encoded.dictionary.take(order).to_numpy(zero_copy_only=False)
    return positions[: len(source)], positions[len(source) :], ids


def beyond_int64(*ends: Input) -> bool:
    """Whether host ids are uint64 that Go's int64 cannot hold."""
    return any(
        not isinstance(end, GpuView) and end.dtype == np.uint64 and end.max(initial=0) >= 2**63
        for end in ends
    )
