"""The event object."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge.gpu_view import GpuView
from trackgraph._interop.arrays import ArrayLike, as_array, as_pair
from trackgraph._interop.host import host_array
from trackgraph._results.pickling import Pickled
from trackgraph._results.summary import Summarised
from trackgraph._results.table import Table, as_column, named_arrays
from trackgraph._tracking.tracks import Tracks, as_tracks

_HIT_FIELDS = ("radius", "hit_ids", "x", "y", "z", "particle_id", "pt", "eta", "weight")
_EDGE_FIELDS = ("scores", "edge_truth")
_CANDIDATE_FIELDS = ("pvalue", "chi2", "ndf")
_COLUMN_NAMES = {"hit_ids": "hit_id", "scores": "score", "edge_truth": "truth"}


class Event(Summarised, Pickled):
    """Hits, scored edges and track candidates, with their truth. A missing field is None.

    Each argument becomes an attribute. Host arrays are held as NumPy arrays, and GPU arrays as they
    were given. Neither is copied without need. Lengths are in mm.

    Parameters
    ----------
    edge_index, scores, radius : array
        What the track builders take.
    hit_ids : array of integers
        Your id for each hit, which built tracks repeat.
    x, y, z : array
        The position of each hit.
    particle_id : array of integers
        Each hit's particle, with 0 for noise.
    pt, eta : array
        For each hit, the transverse momentum in GeV and the pseudorapidity of its particle.
    weight : array
        Each hit's share of the TrackML score.
    columns : mapping of str to array
        Anything else that is known about each hit.
    edge_truth : array of bool
        Which edges join consecutive hits of a particle.
    candidates, pvalue, chi2, ndf
        What `resolve_ambiguities` takes.
    name : str
        A label for summaries and plots.

    Examples
    --------
    >>> event = tg.Event([[0, 1], [1, 2]], [0.9, 0.8], [30.0, 70.0, 110.0], hit_ids=[11, 12, 13])
    >>> event
    <Event hits: 3, edges: 2>
    >>> tg.dwalk(event).hit_ids.tolist()
    [11, 12, 13]
    """

    __slots__ = (
        "edge_index",
        "candidates",
        "columns",
        "name",
        *_HIT_FIELDS,
        *_EDGE_FIELDS,
        *_CANDIDATE_FIELDS,
    )

    def __init__(
        self,
        edge_index: ArrayLike | None = None,
        scores: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        *,
        hit_ids: ArrayLike | None = None,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        z: ArrayLike | None = None,
        particle_id: ArrayLike | None = None,
        pt: ArrayLike | None = None,
        eta: ArrayLike | None = None,
        weight: ArrayLike | None = None,
        columns: Mapping[str, ArrayLike] | None = None,
        edge_truth: ArrayLike | None = None,
        candidates: Tracks | ArrayLike | None = None,
        pvalue: ArrayLike | None = None,
        chi2: ArrayLike | None = None,
        ndf: ArrayLike | None = None,
        name: str | None = None,
    ) -> None:
        hits, edges, fits = _Group("hits"), _Group("edges"), _Group("candidates")
        self.edge_index: Any = None if edge_index is None else edges.hold_ends(edge_index)
        self.scores = edges.hold("scores", scores)
        self.edge_truth = edges.hold("edge_truth", edge_truth)

        self.radius, self.hit_ids = hits.hold("radius", radius), hits.hold("hit_ids", hit_ids)
        self.x, self.y, self.z = hits.hold("x", x), hits.hold("y", y), hits.hold("z", z)
        self.particle_id = hits.hold("particle_id", particle_id)
        self.pt, self.eta = hits.hold("pt", pt), hits.hold("eta", eta)
        self.weight = hits.hold("weight", weight)
        others = named_arrays("columns", {} if columns is None else columns)
        self.columns = {key: hits.hold_any(key, value) for key, value in others.items()}

        if candidates is not None:
            candidates = as_tracks("candidates", candidates)
            fits.check("candidates", len(candidates))
        self.candidates: Any = candidates
        self.pvalue = fits.hold("pvalue", pvalue)
        self.chi2, self.ndf = fits.hold("chi2", chi2), fits.hold("ndf", ndf)
        self.name = name

    def replace(self, **fields: Any) -> Event:
        """Return an event with some fields changed, which shares the others with this one.

        Examples
        --------
        >>> event = tg.simulate_event(particles=10)
        >>> perfect = event.replace(scores=event.edge_truth.astype("float32"))
        >>> perfect.radius is event.radius
        True
        """
        return Event(**{name: getattr(self, name) for name in Event.__slots__} | fields)

    @property
    def hits(self) -> Table:
        """A row for each hit, on the host. A column that is named like a field is columns.NAME."""
        table = self._host_columns(_HIT_FIELDS)
        for name, values in self.columns.items():
            table[f"columns.{name}" if name in table else name] = _on_host(name, values)
        return Table(table)

    @property
    def edges(self) -> Table:
        """A row for each edge, on the host. Its source and target are positions."""
        ends = () if self.edge_index is None else self._host_edge_index()
        columns = dict(zip(("source", "target"), ends, strict=False))
        return Table(columns | self._host_columns(_EDGE_FIELDS))

    def _require(self, *names: str) -> list[Any]:
        """Return the fields that a function cannot do without."""
        values = [getattr(self, name) for name in names]
        missing = [name for name, value in zip(names, values, strict=True) if value is None]
        if missing:
            raise ValueError(
                f"the event has no {' or '.join(missing)}; see event.replace({missing[0]}=...)"
            )
        return values

    def _host(self, *names: str) -> list[NDArray[Any]]:
        return list(map(host_array, names, self._require(*names)))

    def _host_edge_index(self) -> NDArray[Any]:
        ends = as_pair("edge_index", *self._require("edge_index"))
        return np.stack([host_array("edge_index", end) for end in ends])

    def _host_columns(self, names: tuple[str, ...]) -> dict[str, NDArray[Any]]:
        present = [name for name in names if getattr(self, name) is not None]
        return {_COLUMN_NAMES.get(name, name): self._host(name)[0] for name in present}

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        for name in _HIT_FIELDS + _EDGE_FIELDS + _CANDIDATE_FIELDS:
            state[name] = None if state[name] is None else host_array(name, state[name])
        state["edge_index"] = None if self.edge_index is None else self._host_edge_index()
        state["columns"] = {name: _on_host(name, values) for name, values in self.columns.items()}
        return state

    def _facts(self) -> dict[str, object]:
        facts: dict[str, object] = {} if self.name is None else {"name": self.name}
        present = [name for name in _HIT_FIELDS if getattr(self, name) is not None]
        if present:
            facts["hits"] = as_array(present[0], getattr(self, present[0])).shape[0]
        if self.edge_index is not None:
            facts["edges"] = as_pair("edge_index", self.edge_index)[0].shape[0]
        if self.candidates is not None:
            facts["candidates"] = len(self.candidates)
        if self.particle_id is not None:
            facts["particles"] = int(np.count_nonzero(np.unique(self._host("particle_id")[0])))
        return facts


class _Group:
    """Takes in the arrays that have an entry for each of the same things."""

    def __init__(self, things: str) -> None:
        self.things = things
        self.count: int | None = None

    def check(self, name: str, count: int) -> None:
        if self.count not in (None, count):
            raise ValueError(
                f"{name} has {count} entries, but there are {self.count} {self.things}"
            )
        self.count = count

    def hold(self, name: str, value: ArrayLike | None) -> Any:
        if value is None:
            return None
        array = as_array(name, value)
        self.check(name, array.shape[0])
        return value if isinstance(array, GpuView) else array

    def hold_any(self, name: str, value: ArrayLike) -> Any:
        with contextlib.suppress(TypeError, ValueError):
            if not isinstance(value, np.ndarray) and isinstance(as_array(name, value), GpuView):
                return self.hold(name, value)
        column = as_column(name, value)
        self.check(name, len(column))
        return column

    def hold_ends(self, edge_index: ArrayLike) -> Any:
        source, target = as_pair("edge_index", edge_index)
        self.check("edge_index[0]", source.shape[0])
        self.check("edge_index[1]", target.shape[0])
        if isinstance(source, GpuView) or isinstance(target, GpuView):
            return edge_index
        return edge_index if type(edge_index) is np.ndarray else np.stack([source, target])


def _on_host(name: str, values: ArrayLike) -> NDArray[Any]:
    return values if isinstance(values, np.ndarray) else host_array(name, values)


def as_event(name: str, value: object) -> Event:
    """Return a value that must be an event."""
    if not isinstance(value, Event):
        raise TypeError(f"{name} must be an Event, not {type(value).__name__}; see read_event")
    return value
