"""Lists of tracks."""

from __future__ import annotations

import itertools
import operator
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pyarrow as pa

from trackgraph._bridge import arrow_device, engine
from trackgraph._bridge.gpu_array import Array, GpuArray, on_host, section, settled
from trackgraph._bridge.gpu_view import GpuView
from trackgraph._interop import extras, gpu_arrow
from trackgraph._interop.arrays import ArrayLike, as_array
from trackgraph._interop.arrow_types import as_arrow, is_lists, refuse_nulls
from trackgraph._interop.labels import warn_if_reordered
from trackgraph._results.pickling import Pickled
from trackgraph._results.summary import Summarised
from trackgraph._results.table import awkward_from

if TYPE_CHECKING:
    import pandas as pd


# Arrow's metadata and Awkward's attributes have this key if the entries are ids.
_ENTRIES = "trackgraph.entries"
IDS, IDS_UNLIKE_POSITIONS = "ids", "ids that are not positions"


class Tracks(Summarised, Pickled):
    """Tracks in flat arrays: track ``i`` is ``hits[offsets[i]:offsets[i + 1]]``.

    The arrays are NumPy arrays for host input, and `GpuArray` for GPU input.

    Examples
    --------
    >>> tracks = tg.Tracks.from_offsets([0, 3, 5], [7, 8, 9, 2, 4])
    >>> len(tracks), tracks[1].tolist()
    (2, [2, 4])
    >>> tracks.to_list()
    [[7, 8, 9], [2, 4]]
    """

    __slots__ = ("_device", "_given_ids", "_hit_ids", "_hits", "_labels", "_offsets")
    _ADDED_FIELDS: ClassVar[dict[str, Any]] = {"given_ids": None}
    _offsets: Array
    _hits: Array
    _hit_ids: Array | None
    _labels: Array | None
    _device: str
    _given_ids: GpuView | None  # to the builder, so that their event is known without a download

    def __init__(self) -> None:
        raise TypeError("make Tracks with Tracks.from_offsets or with a track builder")

    @classmethod
    def _of(
        cls, offsets: Array, hits: Array, hit_ids: Array | None, labels: Array | None, device: str
    ) -> Tracks:
        tracks = object.__new__(cls)
        tracks._offsets, tracks._hits, tracks._hit_ids = offsets, hits, hit_ids
        tracks._labels, tracks._device, tracks._given_ids = labels, device, None
        return tracks

    @classmethod
    def _from_engine(cls, reply: Any, given_ids: object = None) -> Tracks:
        tracks = cls._of(reply.offsets, reply.hits, reply.hit_ids, reply.labels, reply.device)
        if type(given_ids) is GpuView:
            tracks._given_ids = given_ids
        return tracks

    @classmethod
    def from_offsets(cls, offsets: ArrayLike, hits: ArrayLike) -> Tracks:
        """Make tracks over existing arrays, which must not change afterwards.

        Parameters
        ----------
        offsets : array of integers
            One more entry than there are tracks, rising from 0 to ``len(hits)``.
        hits : array of integers
            Positions or ids. They keep their type and are not copied.
        """
        offsets, hits = as_array("offsets", offsets), as_array("hits", hits)
        changed = engine.check_tracks("auto", offsets=offsets, hits=hits)
        offsets = settled(offsets) if changed.offsets is None else changed.offsets
        hits = settled(hits) if changed.hits is None else changed.hits
        return cls._of(offsets, hits, None, None, changed.device)

    @property
    def offsets(self) -> Array:
        """Where each track begins in `hits`, and where the last one ends (int32)."""
        return self._offsets

    @property
    def hits(self) -> Array:
        """The entries of all tracks. In built tracks they are positions (int32), inside out."""
        return self._hits

    @property
    def hit_ids(self) -> Array:
        """The same entries as the ids that the builder was given, or else `hits` itself."""
        return self._hits if self._hit_ids is None else self._hit_ids

    @property
    def labels(self) -> Array | None:
        """Each input hit's track, or -1 (int32). None unless the tracks were built."""
        return self._labels

    @property
    def device(self) -> str:
        """Where the tracks were computed. It is ``"cpu"`` for input that a GPU handed back."""
        return self._device

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> Array:
        position = operator.index(index)
        if not -len(self) <= position < len(self):
            raise IndexError(f"there is no track {position} among {len(self)}")
        position %= len(self)
        first, limit = on_host(section(self._offsets, position, position + 2)).tolist()
        return section(self._hits, first, limit)

    def __iter__(self) -> Iterator[Array]:
        bounds = itertools.pairwise(on_host(self._offsets).tolist())
        return (section(self._hits, first, limit) for first, limit in bounds)

    def select(self, mask: ArrayLike) -> Tracks:
        """Return the tracks that a bool for each marks, where these are. Labels are renumbered.

        Examples
        --------
        >>> tg.Tracks.from_offsets([0, 3, 5], [7, 8, 9, 2, 4]).select([False, True]).to_list()
        [[2, 4]]
        """
        warn_if_reordered("mask", mask)
        are_ids = self._hit_ids is self._hits
        fields = {"offsets": self._offsets, "hits": self._hits, "labels": self._labels}
        fields["hit_ids"] = None if are_ids else self._hit_ids
        kept = engine.select_tracks("auto", tracks=fields, mask=as_array("mask", mask))
        ids = kept.hits if are_ids else kept.hit_ids
        tracks = Tracks._of(kept.offsets, kept.hits, ids, kept.labels, self._device)
        tracks._given_ids = self._given_ids
        return tracks

    def to_list(self) -> list[list[int]]:
        """Return each track's `hits` as a list."""
        hits = on_host(self._hits).tolist()
        return [hits[a:b] for a, b in itertools.pairwise(on_host(self._offsets).tolist())]

    def to_arrow(self) -> pa.ListArray:
        """Return an Arrow list array with each track's `hit_ids`. If they are ids, it says so."""
        values = pa.array(on_host(self.hit_ids))
        return pa.ListArray.from_arrays(on_host(self._offsets), values, self._arrow_type())

    def _arrow_type(self) -> pa.DataType:
        mark = self._mark()
        item = pa.field(
            "item", pa.from_numpy_dtype(self.hit_ids.dtype), metadata=mark and {_ENTRIES: mark}
        )
        return pa.list_(item)

    def _mark(self) -> str | None:
        if self._hit_ids is None:
            return None
        if isinstance(self._hits, GpuArray) or np.array_equal(self._hits, self._hit_ids):
            return IDS  # A comparison is not worth a download.
        return IDS_UNLIKE_POSITIONS

    def __arrow_array__(self, type: pa.DataType | None = None) -> pa.Array:
        # Without this pyarrow would ask for the device array, which its usual build cannot take.
        return self.to_arrow() if type is None else self.to_arrow().cast(type)

    def __arrow_c_device_array__(self, requested_schema: object = None, **options: Any) -> Any:
        offsets, entries = self._offsets, self.hit_ids
        if not (isinstance(offsets, GpuArray) and isinstance(entries, GpuArray)):
            return self.to_arrow().__arrow_c_device_array__(requested_schema, **options)
        arrow_device.refuse_options(options)
        levels = [(len(self), offsets._shared_address()), (len(entries), entries._shared_address())]
        return arrow_device.export(pa.field("", self._arrow_type()), levels, entries._ordinal, self)

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return self.to_arrow().__arrow_c_array__(requested_schema)

    def to_awkward(self) -> Any:
        """Return an Awkward array with each track's `hit_ids`."""
        array, mark = awkward_from(self.to_arrow()), self._mark()
        if mark is not None:
            array.attrs[_ENTRIES] = mark
        return array

    def to_pandas(self) -> pd.DataFrame:
        """Return a table with a row for each entry, and the columns track_id and hit_id."""
        return extras.require("pandas", "pandas").DataFrame(self._entries())

    def to_polars(self) -> Any:
        """Return the table of `to_pandas` as a Polars DataFrame."""
        return extras.require("polars", "polars").DataFrame(self._entries())

    def _entries(self) -> dict[str, Any]:
        track = np.repeat(np.arange(len(self), dtype=np.int32), np.diff(on_host(self._offsets)))
        return {"track_id": track, "hit_id": on_host(self.hit_ids)}

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        del state["given_ids"]
        return state

    def _facts(self) -> dict[str, object]:
        facts: dict[str, object] = {"tracks": len(self), "hits on tracks": len(self._hits)}
        if len(self):
            facts["mean length"] = len(self._hits) / len(self)
        return facts | {"computed on": self._device}


def as_tracks(name: str, tracks: Any) -> Tracks:
    """Return Tracks for anything that `as_flat_tracks` takes."""
    if isinstance(own := getattr(tracks, "tracks", tracks), Tracks):  # A Resolution holds them.
        return own
    offsets, hits, ids = as_flat_tracks(name, tracks)
    return Tracks.from_offsets(offsets, hits) if ids is None else tracks_of_ids(offsets, ids)


def tracks_of_ids(offsets: ArrayLike, ids: ArrayLike, hits: Any = None) -> Tracks:
    """Return tracks that know their entries to be ids."""
    checked = Tracks.from_offsets(offsets, ids)
    hits = checked.hits if hits is None else hits
    return Tracks._of(checked.offsets, hits, checked.hits, None, checked.device)


def mark_of(tracks: Any) -> str | None:
    """Return what an Arrow or Awkward array that came from Tracks says about its entries."""
    awkward = sys.modules.get("awkward")
    if awkward and isinstance(tracks, awkward.Array):
        return str(tracks.attrs.get(_ENTRIES, "")) or None
    item = getattr(getattr(tracks, "type", None), "value_field", None)
    marks = (item and item.metadata) or {}
    return marks.get(_ENTRIES.encode(), b"").decode() or None


def as_flat_tracks(name: str, tracks: Any) -> tuple[Any, Any, Any]:
    """Return the offsets, hits and hit ids of Tracks, of an Arrow or Awkward array or of lists."""
    if isinstance(tracks, Tracks):
        return tracks._offsets, tracks._hits, tracks._hit_ids
    if on_device := arrow_device.imported(tracks):
        bounds, entries = gpu_arrow.lists(name, on_device)
        return bounds, entries, entries if mark_of(on_device.field) else None
    if hasattr(tracks, "candidates"):
        raise TypeError(f"{name} is an event; give its candidates, or the tracks of a builder")
    if hasattr(tracks, "columns"):
        raise TypeError(f"{name} is a table; read_tracks turns one into Tracks")
    is_objects = getattr(tracks, "dtype", None) == np.dtype(object)
    arrow = None if is_objects else as_arrow(tracks)
    lengths, hits = _flatten_lists(name, tracks) if arrow is None else _flatten_arrow(name, arrow)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    hits = as_array("hits", hits)
    return offsets, hits, hits if mark_of(tracks) or mark_of(arrow) else None


def _flatten_arrow(name: str, tracks: pa.Array) -> tuple[Any, Any]:
    refuse_nulls(name, tracks)
    if not len(tracks):
        return [], []
    if not is_lists(tracks):
        raise TypeError(f"{name} must hold lists of integers, not {tracks.type}")
    return tracks.value_lengths().to_numpy(), tracks.flatten()


def _flatten_lists(name: str, tracks: Any) -> tuple[Any, Any]:
    try:
        rows = [row.tolist() if hasattr(row, "tolist") else row for row in tracks]
        for i, row in enumerate(rows):
            if row is None:
                raise ValueError(f"{name}[{i}] is null")
        return [len(row) for row in rows], list(itertools.chain.from_iterable(rows))
    except TypeError:
        raise TypeError(
            f"{name} must be Tracks, an Arrow or Awkward list array, or a list of lists"
        ) from None
