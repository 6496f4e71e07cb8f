"""Module maps: learning one, and building an event's graph from it."""

from __future__ import annotations

from collections.abc import Iterable, Sized
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._bridge import checks, engine
from trackgraph._bridge.gpu_array import Array, in_rows
from trackgraph._bridge.inherit import make_inheritable
from trackgraph._bridge.native import Handle
from trackgraph._interop.arrays import ArrayLike, as_array, as_optional, as_points
from trackgraph._interop.labels import aligned, named_labels
from trackgraph._interop.origins import NO_ARRAYS, Origin
from trackgraph._interop.progress import with_bar
from trackgraph._results import pickling
from trackgraph._results.summary import Summarised
from trackgraph._results.table import Tabular
from trackgraph._tracking.event import Event, as_event
from trackgraph._tracking.particles import engine_noise, truth_of_hits, with_nulls_as_noise

PAIR_CUTS = ("z0", "dphi", "phiSlope", "deta")
CUTS = (*(f"{cut}_{pair}" for pair in (12, 23) for cut in PAIR_CUTS), "diff_dzdr", "diff_dydx")
_HIT_FIELDS = ("x", "y", "z", "module")


class Triplets(NamedTuple):
    """A map's arrays, with a row for each triplet."""

    modules: NDArray[np.uint64]
    counts: NDArray[np.int64]
    low: NDArray[np.float32]
    high: NDArray[np.float32]


class ModuleMap(Summarised, Tabular):
    """The triplets of detector modules that particles cross, with ranges for their hits' geometry.

    Get one from `ModuleMap.learn`, `read_module_map` or `ModuleMap.from_arrays`, and use it with
    `module_map_graph`. A map never changes, and its length is its number of triplets.

    Maps that were learned from different events add up, with ``+`` or `sum`, to the map of all
    those events. Each triplet of the sum has the total count and the widest ranges.

    A triplet has ten ranges, called cuts. They are z0, dphi, phiSlope and deta of its first two
    hits, the same four of its last two hits, and then diff_dzdr and diff_dydx.
    """

    __slots__ = ("_handle", "_kept", "_known")
    _handle: Handle
    _known: Any  # the numbers of triplets and modules, the convention and the device
    _kept: Triplets | None  # once an attribute has asked for them

    def __init__(self) -> None:
        raise TypeError(
            "make a ModuleMap with ModuleMap.learn, ModuleMap.from_arrays or read_module_map"
        )

    @classmethod
    def _of(cls, handle: Handle) -> ModuleMap:
        module_map = object.__new__(cls)
        module_map._adopt(handle)
        return module_map

    def _adopt(self, handle: Handle) -> None:
        self._handle, self._kept = handle, None
        self._known = engine.module_map_facts("cpu", module_map=handle)
        if self._known.device == "cpu":
            make_inheritable(handle, "inherit_module_map")

    def _origin(self) -> Origin:
        return NO_ARRAYS  # The hits decide the library of the edges, and the map has no say.

    @classmethod
    def learn(
        cls,
        events: Iterable[Event] | Event,
        *,
        min_pt: float | None = None,
        convention: str = "mmg",
        progress: bool | None = None,
    ) -> ModuleMap:
        """Learn a map from simulated events.

        The result is the tightest map that passes every three successive hits of a particle. Those
        are the hits of two successive edges of ``true_edges(event, module=event.module)``. Three
        hits are left out if one of their ten values is not finite. The triplets are sorted by their
        modules. Learning runs on the CPU.

        Parameters
        ----------
        events : iterable of Event
            They need `x`, `y`, `z`, `module`, `particle_id` and `radius`. They are taken one at a
            time, so a generator or the result of `read_events` may be of any length.
        min_pt : float, optional
            Learn only from the particles whose pT is above this many GeV.
        convention : {"mmg", "acorn"}
            The formulas of the cuts: those of ModuleMapGraph 1.3 and ACTS, or those of acorn.
        progress : bool, optional
            Whether to show a progress bar. By default there is one if tqdm is installed.

        Examples
        --------
        >>> events = (tg.simulate_event(particles=100, seed=seed) for seed in range(3))
        >>> module_map = tg.ModuleMap.learn(events, min_pt=0.5, progress=False)
        >>> module_map.convention, module_map.low.shape == (len(module_map), 10)
        ('mmg', True)
        """
        options: dict[str, Any] = {"convention": checked_convention(convention)}
        options |= {} if min_pt is None else {"min_pt": checks.real("min_pt", min_pt)}
        learner = engine.new_learner("cpu", options=options)
        events = [events] if isinstance(events, Event) else events
        if not isinstance(events, Iterable) or isinstance(events, (str, bytes)):
            kind = type(events).__name__
            raise TypeError(f"events must be a sequence of Events, not {kind}; see read_events")
        shown = None if progress is None else checks.flag("progress", progress)
        total = len(events) if isinstance(events, Sized) else None
        for index, given in enumerate(with_bar(events, total, "event", shown)):
            event = as_event(place := f"events[{index}]", given)
            try:
                truth = _truth_of(event, min_pt is not None)
                engine.learn_event("cpu", learner=learner, hits=_hits_of(event), truth=truth)
            except (TypeError, ValueError) as error:
                place += "" if event.name is None else f" ({event.name})"
                refusal = TypeError if isinstance(error, TypeError) else ValueError
                raise refusal(f"{place}: {error}") from None
        return cls._of(engine.learned_map("cpu", learner=learner))

    @classmethod
    def from_arrays(
        cls,
        modules: ArrayLike,
        low: ArrayLike,
        high: ArrayLike,
        *,
        count: ArrayLike | None = None,
        convention: str | None = None,
        tolerance: float = 0.0,
    ) -> ModuleMap:
        """Make a map from arrays, for example to drop some triplets of another map.

        Parameters
        ----------
        modules : array of integers, of shape (T, 3)
            The three module ids of each triplet.
        low, high : array of shape (T, 10)
            The minimum and the maximum of each cut. They may be infinite, but not NaN.
        count : array of integers, optional
            How often each triplet was seen in the training events. By default every count is 0.
        convention, tolerance
            As for `read_module_map`.

        Examples
        --------
        >>> full = tg.ModuleMap.learn(tg.simulate_event(particles=2000), progress=False)
        >>> common = full.count > 1
        >>> arrays = full.modules[common], full.low[common], full.high[common]
        >>> len(tg.ModuleMap.from_arrays(*arrays, convention=full.convention)) < len(full)
        True
        """
        options = reading_options(convention, tolerance)
        arrays = {"modules": _rows("modules", aligned("modules", modules, beside=modules), 3)}
        for name, bounds in {"low": low, "high": high}.items():
            arrays[name] = _rows(name, aligned(name, bounds, beside=modules), len(CUTS))
        counts = as_optional("count", aligned("count", count, beside=modules))
        handle = engine.module_map_from_arrays(
            "cpu", arrays=arrays | {"counts": counts}, options=options
        )
        return cls._of(handle)

    def __len__(self) -> int:
        return int(self._known.triplets)

    @property
    def num_modules(self) -> int:
        """The number of distinct modules in the triplets."""
        return int(self._known.modules)

    @property
    def convention(self) -> str:
        """The formulas that the cuts are meant for: "mmg" or "acorn"."""
        return str(self._known.convention)

    @property
    def device(self) -> str:
        """The name of the GPU that holds the map, or else "cpu"."""
        return str(self._known.device)

    @property
    def modules(self) -> NDArray[np.uint64]:
        """The three module ids of each triplet, in the order in which a particle crosses them."""
        return self._kept_triplets().modules

    @property
    def count(self) -> NDArray[np.int64]:
        """How often each triplet was seen in the events that the map was learned from."""
        return self._kept_triplets().counts

    @property
    def low(self) -> NDArray[np.float32]:
        """The minima of each triplet's ten cuts."""
        return self._kept_triplets().low

    @property
    def high(self) -> NDArray[np.float32]:
        """The maxima of each triplet's ten cuts."""
        return self._kept_triplets().high

    def _kept_triplets(self) -> Triplets:
        if self._kept is None:
            triplets = self._triplets()
            for array in triplets:
                array.flags.writeable = False
            self._kept = triplets
        return self._kept

    def _triplets(self) -> Triplets:
        """Return the arrays on the host, without keeping a second copy of the map alive."""
        if self._kept is not None:
            return self._kept
        flat = engine.module_map_arrays("cpu", module_map=self._handle)
        bounds = (values.reshape(-1, len(CUTS)) for values in (flat.low, flat.high))
        return Triplets(flat.modules.reshape(-1, 3), flat.counts, *bounds)

    def to(self, device: str) -> ModuleMap:
        """Return the map on a device: itself if it is there, and otherwise a copy.

        Move a map to the GPU once, since a map on the host is uploaded again for every event.

        Parameters
        ----------
        device : {"cpu", "cuda", "cuda:N"}
            Where the map should be.
        """
        name = checks.device(device)
        if name in ("auto", self.device) or f"{name}:0" == self.device:
            return self
        return self._of(engine.move_module_map(name, module_map=self._handle))

    def __add__(self, other: ModuleMap) -> ModuleMap:
        if not isinstance(other, ModuleMap):
            return NotImplemented
        total = engine.add_module_maps("cpu", first=self._handle, second=other._handle)
        return self._of(total).to(self.device)

    def __radd__(self, start: int) -> ModuleMap:
        return self if isinstance(start, int) and start == 0 else NotImplemented

    def to_arrow(self) -> pa.Table:
        """Return a row for each triplet: its modules, its count, and the bounds of each cut."""
        triplets = self._triplets()
        columns: dict[str, Any] = {f"module_{i + 1}": triplets.modules[:, i] for i in range(3)}
        columns["count"] = triplets.counts
        for i, cut in enumerate(CUTS):
            columns |= {f"{cut}_min": triplets.low[:, i], f"{cut}_max": triplets.high[:, i]}
        return pa.table(columns)

    def __getstate__(self) -> dict[str, Any]:
        return {"format": pickling.FORMAT, "convention": self.convention} | (
            self._triplets()._asdict()
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        pickling.check_format(ModuleMap, state)
        arrays = {name: as_array(name, state[name].ravel()) for name in Triplets._fields}
        stored = {**arrays, "convention": state["convention"]}
        self._adopt(engine.module_map_from_arrays("cpu", arrays=stored))

    def _facts(self) -> dict[str, object]:
        sizes = {"triplets": len(self), "modules": self.num_modules}
        return {**sizes, "convention": self.convention, "device": self.device}


def module_map_graph(
    module_map: ModuleMap,
    event: Event | None = None,
    *,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    z: ArrayLike | None = None,
    module: ArrayLike | None = None,
    device: str = "auto",
) -> Array:
    """Return the edges that a module map allows between an event's hits.

    Hits a, b and c on the three modules of a triplet pass if all ten of their values are within its
    cuts, ends included. Then a → b and b → c are edges. Every device gives the same edges.

    Parameters
    ----------
    module_map : ModuleMap
        The map. If you will use it on a GPU for many events, move it there first with
        `ModuleMap.to`.
    event : Event, optional
        It supplies `x`, `y`, `z` and `module`, unless you give them.
    x, y, z : array
        The position of each hit in mm, which is rounded to float32. It must be finite, and off the
        z axis.
    module : array of integers
        The id of each hit's module. A hit on a module that the map lacks has no edges. If that
        holds for every hit, it is an error.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where to run. The result is on a GPU if the map or any of the hits' arrays is.

    Returns
    -------
    array of shape (2, E)
        Sorted int64 row indices, with each edge once.

    Raises
    ------
    MemoryError
        If the edges would not fit the device. The message gives their number.

    Examples
    --------
    >>> event = tg.simulate_event(particles=100)
    >>> edge_index = tg.module_map_graph(tg.ModuleMap.learn(event, progress=False), event)
    >>> tg.evaluate_edges(edge_index, tg.true_edges(event)).efficiency > 0.99
    True
    """
    handle = as_module_map("module_map", module_map)._handle
    given = {"x": x, "y": y, "z": z, "module": module}
    hits = _loose_hits(given) if event is None else _hits_of(as_event("event", event), **given)
    return in_rows(engine.module_map_graph(device, module_map=handle, hits=hits).ends, 2)


def _hits_of(event: Event, **given: ArrayLike | None) -> dict[str, Any]:
    """Return an event's hits in the engine's form, with any arrays that replace its own."""
    hits = {name: event._by_hit(name, v) for name, v in given.items() if v is not None}
    own = [name for name in _HIT_FIELDS if name not in hits]
    hits |= dict(zip(own, event._require(*own), strict=True))
    return {name: as_array(name, values) for name, values in hits.items()}


def _loose_hits(given: dict[str, Any]) -> dict[str, Any]:
    if missing := [name for name, values in given.items() if values is None]:
        raise TypeError(f"pass an event, or x, y, z and module; {missing[0]} is missing")
    # The edges refer to the rows of x as they stand, so the other arguments need only agree.
    ids = by_id[0] if (by_id := named_labels(given["x"])) else None
    return {name: as_array(name, aligned(name, v, ids, given["x"])) for name, v in given.items()}


def _truth_of(event: Event, needs_pt: bool) -> dict[str, Any]:
    particle_id, radius = event._require("particle_id", "radius")
    truth = {
        "particle_id": as_array("particle_id", with_nulls_as_noise(particle_id)),
        "radius": as_array("radius", radius),
        "noise": engine_noise(event._noise),
    }
    if not needs_pt:
        return truth
    if event.pt is None and "pt" in (particles := event._listed_particles()):
        pt = truth_of_hits(particles, event._host("particle_id")[0], event.noise)["pt"]
    else:
        (pt,) = event._require("pt")
    return truth | {"pt": as_array("pt", pt)}


def _rows(name: str, given: ArrayLike, width: int) -> Any:
    values, found = as_points(name, given)
    if found != width:
        raise ValueError(f"{name} has {found} columns, but must have {width}")
    return values


def checked_convention(convention: Any) -> str:
    """Return the name of a convention."""
    return checks.choice("convention", convention, ("mmg", "acorn"))


def reading_options(convention: Any, tolerance: Any) -> dict[str, Any]:
    """Return the engine's options for cuts that come from outside."""
    named = "" if convention is None else checked_convention(convention)
    return {"convention": named, "tolerance": checks.real("tolerance", tolerance)}


def as_module_map(name: str, value: object) -> ModuleMap:
    """Return a value that must be a module map."""
    if not isinstance(value, ModuleMap):
        kind = type(value).__name__
        raise TypeError(f"{name} must be a ModuleMap, not {kind}; see read_module_map")
    return value
