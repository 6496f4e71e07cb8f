"""The one way in for the hits that networks read, from an event, a table or a mapping."""

from __future__ import annotations

from collections.abc import Iterable, Sized
from typing import Any

import numpy as np

from trackgraph._bridge import checks
from trackgraph._bridge.gpu_view import GpuView
from trackgraph._formats.tables.column_names import EVENT, HITS, normal_name
from trackgraph._graphs.vertices import as_labels
from trackgraph._interop.arrays import as_array
from trackgraph._interop.host import host_array
from trackgraph._interop.labels import aligned, named_labels, refuse_reordered
from trackgraph._interop.tables import columns_of
from trackgraph._tracking import pyg_batch
from trackgraph._tracking.event import Event
from trackgraph._tracking.particles import with_nulls_as_noise

# The engine derives each of these from the listed columns, if it is missing.
_SOURCES = {"r": ("x", "y"), "phi": ("x", "y"), "eta": ("r", "z")}
_EVENT_FIELDS = ("x", "y", "z", "radius", "module")
_HITS_WORTH_A_BAR = 10_000


class HitColumns:
    """Finds columns by name. As in `read_event`, letter case and acorn's "hit_" are ignored."""

    def __init__(
        self, event: Any, are_referred_to: bool = False, may_mix_events: bool = False
    ) -> None:
        self.event = event if isinstance(event, Event) else None
        self._are_referred_to, self._arrays = are_referred_to, dict[str, Any]()
        self._first: Any = None  # The first column that is used sets the order of the rows.
        if self.event is None:
            self._given = {c.name: c.values for c in columns_of("event", event)}
        else:
            fields = {name: getattr(event, name) for name in _EVENT_FIELDS}
            fields["hit_id"] = event.hit_ids
            self._given = event.columns | {name: v for name, v in fields.items() if v is not None}
        if not may_mix_events:
            self._refuse_several_events()
        if pyg_batch.is_graph(event):
            # Its other fields describe edges, and may have names such as radius and y.
            self._given = self._of_hits()

    def _of_hits(self) -> dict[Any, Any]:
        """Return the entries that have a value for each hit. A mapping may hold others too."""
        lengths = {key: _length(values) for key, values in self._given.items()}
        coordinate = next(filter(None, map(self._key, ("z", "r", "x"))), None)
        count = lengths.get(coordinate)
        return {
            key: self._given[key]
            for key, length in lengths.items()
            if length is not None and count in (None, length)
        }

    def _key(self, name: str) -> str | None:
        # `Event.hits` calls a column columns.NAME if a field has its name.
        keys = (f"hit_{name}", f"columns.{name}", name) if name == "eta" else (f"hit_{name}", name)
        if exact := next((key for key in keys if key in self._given), None):
            return exact
        alike = self._spelled_like(*keys, *HITS.get(name, ()))
        if len(alike) > 1:
            raise ValueError(f"the columns {alike} could each be {name}; keep only one of them")
        return alike[0] if alike else None

    def _spelled_like(self, *names: str) -> list[str]:
        """Return the columns that `read_event` would take for one of the names."""
        wanted = set(map(normal_name, names))
        return [key for key in self._given if isinstance(key, str) and normal_name(key) in wanted]

    def _refuse_several_events(self) -> None:
        # Awkward and uproot call the events of a data frame entry, and their hits subentry.
        of_awkward = ["entry"] * ("subentry" in self._given)
        for key in self._spelled_like("event", *EVENT["event"], "batch", *of_awkward):
            if (count := _count_distinct(key, self._given[key])) > 1:
                raise ValueError(
                    f"the column {key} has {count} different values, so the hits belong to several "
                    "events; pass one event at a time, which read_events can do for a table"
                )

    def raw(self, name: str) -> Any:
        """Return a column as its library holds it, in the order of the rows, or None."""
        if (key := self._key(name)) is None:
            return None
        values = self._given[key]
        if self._first is not None:
            labels = named_labels(self._first)
            return aligned(key, values, labels and labels[0], self._first)
        self._first = values
        if self._are_referred_to and not named_labels(values):
            refuse_reordered(key, values)
        return values

    def array(self, name: str) -> Any:
        """Return a column as the engine takes it, or None."""
        if name not in self._arrays:
            values = self.raw(name)
            self._arrays[name] = None if values is None else as_array(f"the column {name}", values)
            if name == "eta" and self._eta_is_of_particles():
                self._arrays[name] = None
        return self._arrays[name]

    def _eta_is_of_particles(self) -> bool:
        """Tell whether a table's eta cannot be that of its hits.

        In the library's own tables, such as `Event.hits`, it is that of each hit's particle.
        """
        if self.event is not None or normal_name(self._key("eta") or "") != "eta":
            return False
        is_on_gpu = type(self._arrays["eta"]) is GpuView
        if not all(map(self._key, "xyz")) or (is_on_gpu and not self._key("particle_id")):
            return False
        x, y, z, eta = (host_array(name, self.raw(name)) for name in ("x", "y", "z", "eta"))
        if not len(x) == len(y) == len(z) == len(eta):
            return False  # The engine words this error.
        with np.errstate(all="ignore"):
            if not (abs(np.arcsinh(z / np.hypot(x, y)) - eta) > 1e-3).any():
                return False
        if self._key("particle_id"):
            particles = host_array("particle_id", with_nulls_as_noise(self.raw("particle_id")))
            _, first, particle = np.unique(particles, return_index=True, return_inverse=True)
            return bool(np.array_equal(eta, eta[first][particle], equal_nan=True))
        if 2 * len(np.unique(eta)) < len(eta):
            raise ValueError(
                "the column eta does not fit x, y and z, and most of its values repeat, so it may "
                "describe the particles; drop it, or call it hit_eta if it is the hits' own"
            )
        return False

    def for_engine(self, names: Iterable[str]) -> list[dict[str, Any]]:
        """Return the named columns that exist, and those from which the others can be derived."""
        found, waiting = {}, list(names)
        while waiting:
            if (values := self.array(name := waiting.pop(0))) is None:
                waiting += _SOURCES.get(name, ())
            else:
                found[name] = values
        return [{"name": name, "values": values} for name, values in found.items()]

    def wants_bar(self, device: str) -> bool | None:
        """Return None for a call that may be slow, and False for one that the bar would slow."""
        arrays = [array for array in self._arrays.values() if array is not None]
        if checks.device(device).startswith("cuda") or any(type(a) is GpuView for a in arrays):
            return False
        return None if any(array.shape[0] >= _HITS_WORTH_A_BAR for array in arrays) else False

    def as_event(self) -> Event:
        """Return the event, or make one of a table."""
        if self.event is not None:
            return self.event
        fields = {name: self.raw(name) for name in (*_EVENT_FIELDS, "particle_id", "pt", "hit_id")}
        taken = set(map(self._key, fields))
        others = [key for key in self._of_hits() if isinstance(key, str) and key not in taken]
        columns = {key: self.raw(key) for key in others}
        if (eta := self._key("eta")) and self.array("eta") is None:
            fields["eta"] = columns.pop(eta)
        fields["hit_ids"] = fields.pop("hit_id")

        def in_row_order(values: Any) -> Any:
            return values.values if hasattr(values, "iloc") else values

        return Event(
            columns={name: in_row_order(values) for name, values in columns.items()},
            **{name: in_row_order(values) for name, values in fields.items()},
        )


def _length(values: Any) -> int | None:
    """Return the number of entries of a column, or None for a matrix or a single value."""
    shape = getattr(values, "shape", None)
    if shape is not None:
        return shape[0] if len(shape) == 1 or tuple(shape[1:]) == (1,) else None
    return len(values) if isinstance(values, Sized) and not isinstance(values, str) else None


def _count_distinct(name: str, values: Any) -> int:
    if np.isscalar(values) or values is None or getattr(values, "ndim", None) == 0:
        return 1  # A graph of PyTorch Geometric has one value for the whole event.
    if (labels := as_labels(name, values)) is not None:
        return len(labels.unique())
    return len(np.unique(host_array(name, values)))
