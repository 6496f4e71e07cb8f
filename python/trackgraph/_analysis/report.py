"""The result of truth matching."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, Protocol, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._analysis.counting import acorn_counts, acts_figures, fakes, ratio
from trackgraph._analysis.match_tables import PendingTables
from trackgraph._bridge import checks, engine
from trackgraph._interop.arrays import ArrayLike
from trackgraph._interop.host import host_array
from trackgraph._results.pickling import FORMAT, Pickled, check_format
from trackgraph._results.summary import Summarised
from trackgraph._results.table import Table, Tabular
from trackgraph._tracking.particles import Columns


class StoredRows(Protocol):
    """The rows of one event's particles and tracks, on a GPU or on disk until they are used."""

    def fetch(self) -> tuple[Columns, Columns]:
        """Return them on the host."""


# The rows of each event. The sum of two reports holds a pair of theirs and does not join them, so
# adding takes the same time however many events there are.
_Rows: TypeAlias = "list[tuple[Columns, Columns] | StoredRows] | tuple[_Rows, _Rows]"

COUNTS = ("targets", "reconstructed", "tracks", "matched", "duplicates")
RATES = ("efficiency", "fake_rate", "duplicate_rate")
ONE_SIGMA = math.erf(math.sqrt(0.5))
_MOST_BINS = 1_000_000


class Report(Summarised, Tabular, Pickled):
    """How well tracks match the truth, in one event or many. A rate of 0 out of 0 is NaN.

    Add reports with ``+`` or `sum`, which adds their counts. `to_arrow`, `to_pandas` and the other
    exports give one row, with the rates and the counts.

    Examples
    --------
    >>> events = [tg.simulate_event(particles=200, seed=seed) for seed in range(3)]
    >>> report = sum(tg.evaluate(tg.dwalk(event), event) for event in events)
    >>> report.counts["events"], report.efficiency > 0.9
    (3, True)
    """

    __slots__ = ("_counts", "_events", "_rows", "_settings", "_weights")
    _settings: dict[str, Any]
    _counts: dict[str, int]
    _weights: tuple[float, float]  # scored and total
    _events: int
    _rows: _Rows

    def __init__(self) -> None:
        raise TypeError("a Report is the result of evaluate")

    @classmethod
    def _of(
        cls,
        settings: dict[str, object],
        counts: dict[str, int],
        weights: tuple[float, float],
        rows: list[tuple[Columns, Columns] | StoredRows],
    ) -> Report:
        report = object.__new__(cls)
        report._settings, report._counts, report._weights = settings, counts, weights
        report._rows, report._events = rows, len(rows)
        return report

    def __getstate__(self) -> dict[str, Any]:
        particles, tracks = map(list, zip(*self._each_event(), strict=True))
        state = {"settings": self._settings, "counts": self._counts, "weights": self._weights}
        return {"format": FORMAT, "particles": particles, "tracks": tracks, **state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(Report, state)
        self._settings, self._counts = state["settings"], state["counts"]
        self._rows = list(zip(state["particles"], state["tracks"], strict=True))
        self._weights, self._events = state["weights"], len(self._rows)

    def _fetched(self) -> _Rows:
        """Return the rows, once any that were left on a GPU have come to the host."""
        if isinstance(self._rows, list) and isinstance(pending := self._rows[0], PendingTables):
            self._rows = [pending.fetch()]
        return self._rows

    def _each_event(self) -> Iterator[tuple[Columns, Columns]]:
        waiting: list[Any] = [self._fetched()]
        while waiting:
            rows = waiting.pop()
            if isinstance(rows, list):
                yield from (event.fetch() if hasattr(event, "fetch") else event for event in rows)
            else:
                waiting += reversed(rows)

    @property
    def counting(self) -> str:
        """Whose conventions the figures follow: "trackgraph", "acts" or "acorn"."""
        return str(self._settings.get("counting", "trackgraph"))

    @property
    def efficiency(self) -> float:
        """The share of targets that were reconstructed."""
        return ratio(self._counts["reconstructed"], self._counts["targets"])

    @property
    def fake_rate(self) -> float:
        """The share of tracks that match no particle."""
        return ratio(fakes(self._counts), self._counts["tracks"])

    @property
    def duplicate_rate(self) -> float:
        """Duplicate tracks per reconstructed target, or in ACTS's counting per track."""
        per = "tracks" if self.counting == "acts" else "reconstructed"
        return ratio(self._counts["duplicates"], self._counts[per])

    @property
    def trackml_score(self) -> float:
        """The share of the hits' weight that was reconstructed, or NaN without weights."""
        return ratio(*self._weights)

    @property
    def counts(self) -> dict[str, int]:
        """The numbers of events, targets, reconstructed, tracks, matched and duplicates."""
        return {"events": self._events} | self._counts

    @property
    def figures(self) -> dict[str, float]:
        """All counts and rates. With ACTS's or acorn's counting, they have that tool's names."""
        if self.counting == "acts":
            return acts_figures(self._counts)
        counts = acorn_counts(self._counts) if self.counting == "acorn" else self._counts
        return {**counts, **{name: getattr(self, name) for name in RATES}}

    @property
    def particles(self) -> Table:
        """A row for each particle, targets or not.

        The columns are event, particle_id, hits, target, reconstructed, tracks (the number that
        reconstruct it) and each variable.
        """
        return _stacked([particles for particles, _ in self._each_event()])

    @property
    def tracks(self) -> Table:
        """A row for each track that has at least ``min_hits`` hits.

        The columns are event, track_id, hits, matched, and for the particle with most hits on the
        track its particle_id, common_hits, purity and completeness. With ``track_variables`` there
        are also those, and the column fake.
        """
        return _stacked([tracks for _, tracks in self._each_event()])

    def efficiency_by(
        self, variable: str, *, bins: int | ArrayLike = 10, confidence: float = ONE_SIGMA
    ) -> Table:
        """Return the efficiency in bins of a variable, with Clopper-Pearson intervals.

        Parameters
        ----------
        variable : str
            A column of `particles`, such as ``"pt"``, ``"eta"`` or ``"hits"``.
        bins : int or array
            The number of equal bins over the targets' range, or their edges as in
            ``numpy.histogram``. Targets outside the edges, or with NaN, are in no bin.
        confidence : float
            The intervals' coverage. The default is one standard deviation.

        Returns
        -------
        Table
            The columns bin_low, bin_high, targets, reconstructed, efficiency, lower and upper.
        """
        names = "targets", "reconstructed", "efficiency"
        return _binned(*self._targets_by(variable), bins, confidence, names)

    def fake_rate_by(
        self, variable: str, *, bins: int | ArrayLike = 10, confidence: float = ONE_SIGMA
    ) -> Table:
        """Return the fake rate in bins of one of the ``track_variables``, as `efficiency_by` does.

        The columns are bin_low, bin_high, tracks, fakes, fake_rate, lower and upper.
        """
        names = "tracks", "fakes", "fake_rate"
        return _binned(*self._tracks_by(variable), bins, confidence, names)

    def _tracks_by(self, variable: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Return each track's value of a variable, and whether it is a fake."""
        tracks = self.tracks
        if checks.text("variable", variable) not in tracks or "fake" not in tracks:
            raise ValueError(
                f"the tracks have no variable {variable!r}; "
                "add it with evaluate(..., track_variables=fit)"
            )
        judged = ~np.isnan(tracks["fake"])  # A sum may hold events without any such variable.
        return tracks[variable][judged].astype(np.float64), tracks["fake"][judged].astype(bool)

    def _targets_by(self, variable: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Return each target's value of a variable, and whether it was reconstructed."""
        particles = self.particles
        if checks.text("variable", variable) not in particles:
            raise ValueError(
                f"variable is {variable!r}, but the particles have only "
                f"{', '.join(particles.column_names)}; add it with evaluate(..., variables=...)"
            )
        target = particles["target"]
        return particles[variable][target].astype(np.float64), particles["reconstructed"][target]

    def __add__(self, other: Report) -> Report:
        if not isinstance(other, Report):
            return NotImplemented
        if self._settings != other._settings:
            raise ValueError(
                f"a report made with {self._settings} cannot be added to one with {other._settings}"
            )
        total = object.__new__(Report)
        total._settings, total._events = self._settings, self._events + other._events
        total._counts = {name: count + other._counts[name] for name, count in self._counts.items()}
        total._weights = self._weights[0] + other._weights[0], self._weights[1] + other._weights[1]
        # A sum may grow to many thousands of events, so it holds no GPU memory.
        total._rows = self._fetched(), other._fetched()
        return total

    def __radd__(self, start: int) -> Report:
        return self if isinstance(start, int) and start == 0 else NotImplemented

    def _row(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in (*RATES, "trackml_score")} | self.counts

    def to_arrow(self) -> pa.Table:
        """Return one row, with the rates, the TrackML score and the counts."""
        return pa.Table.from_pylist([self._row()])

    def _facts(self) -> dict[str, object]:
        facts = {name.replace("_", " "): getattr(self, name) for name in RATES}
        if not math.isnan(self.trackml_score):
            facts["TrackML score"] = self.trackml_score
        counts = {name: self.counts[name] for name in ("targets", "tracks", "events")}
        rules = {name: self._settings.get(name) for name in ("matching", "counting")}
        return facts | counts | {name: rule for name, rule in rules.items() if rule}


def bin_count(bins: object) -> int:
    """Return a number of bins that a table and a plot can hold."""
    count = checks.integer("bins", bins)
    if not 1 <= count <= _MOST_BINS:
        raise ValueError(f"bins is {bins}, but must be between 1 and {_MOST_BINS}")
    return count


def _binned(
    values: NDArray[Any], passed: NDArray[Any], bins: Any, confidence: float, names: tuple[str, ...]
) -> Table:
    """Return the share that passed in each bin. `names` label the two counts and the share."""
    if np.isscalar(bins):
        bins = np.histogram_bin_edges(values[np.isfinite(values)], bin_count(bins))
    edges = host_array("bins", bins).astype(np.float64)
    binned = engine.bin_efficiency(
        "cpu", values=values, reconstructed=passed, edges=edges, confidence=confidence
    )
    columns = dict(zip((*names, "lower", "upper"), binned, strict=True))
    return Table({"bin_low": edges[:-1], "bin_high": edges[1:], **columns})


def _stacked(events: list[Columns]) -> Table:
    """Return the rows of all events. A variable is NaN in the events that lack it."""
    sizes = [len(event["hits"]) for event in events]
    columns: Columns = {"event": np.repeat(np.arange(len(events), dtype=np.int32), sizes)}
    for name in dict.fromkeys(name for event in events for name in event):
        parts = [
            event[name] if name in event else np.full(size, np.nan)
            for event, size in zip(events, sizes, strict=True)
        ]
        # NumPy would join int64 and uint64 as floats.
        mixed = {part.dtype.kind for part in parts} == {"i", "u"}
        columns[name] = np.concatenate([p.astype(np.int64) for p in parts] if mixed else parts)
    return Table(columns)
