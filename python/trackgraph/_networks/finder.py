"""From hits to tracks in one call."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from trackgraph._bridge import checks, engine
from trackgraph._bridge.gpu_array import GpuArray, in_rows
from trackgraph._bridge.inherit import make_inheritable
from trackgraph._bridge.native import Handle
from trackgraph._formats.tables import file_io
from trackgraph._interop.arrays import as_points
from trackgraph._interop.origins import NO_ARRAYS, Origin, origin_of
from trackgraph._interop.progress import gauge
from trackgraph._networks import finder_reports
from trackgraph._networks.finder_arguments import engine_arguments
from trackgraph._networks.hit_columns import HitColumns
from trackgraph._networks.network import Network, Precision
from trackgraph._results import pickling
from trackgraph._results.summary import Summarised
from trackgraph._results.table import Table
from trackgraph._tracking.batches import in_calls
from trackgraph._tracking.builder_choice import WholeChain
from trackgraph._tracking.building import BUILDERS, dwalk
from trackgraph._tracking.event import Event
from trackgraph._tracking.module_map import ModuleMap
from trackgraph._tracking.tracks import Tracks


class TrackFinder(Summarised, WholeChain):
    """Builds a graph of an event's hits, scores its edges, and makes tracks of them.

    Call it as ``finder(event)`` or ``finder(event, device="cuda")`` to get the `Tracks`. In place
    of an `Event`, you can give a table or a mapping of the hits' columns. On a GPU, nothing is
    copied to the host between the steps.

    A finder can be the builder of `build_batch`, `process_folder` and
    `trackgraph.acts.TrackBuilding`.

    Parameters
    ----------
    graph : Network, ModuleMap or function
        What builds the graph: an embedding network, a module map, or a function that takes the
        event and returns a point for each hit. With an embedding, the hits whose points are within
        `radius` are joined by edges that point outwards. If it was trained as directed, each edge
        is kept in both directions.
    classifier : Network or function
        What scores the edges: a network, or a function that takes the event and the edge_index, and
        returns a score for each edge.
    score_cut : float or None
        The builder drops every edge whose score is not above this. None keeps every edge.
    radius : float
        The longest edge in the embedding's space. Leave it out with a module map.
    max_neighbors : int, optional
        The most neighbours that a hit keeps in the embedding's space, as in `radius_graph`.
    edge_filter : Network, optional
        A cheap classifier that thins the graph before the main one runs.
    filter_cut : float, optional
        Only the edges that `edge_filter` scores above this are kept.
    builder : function
        `dwalk`, `walkthrough`, `component_tracks` or `junction_removal`.
    precision : {"float32", "half"}
        As in `score_edges`, for all the networks.
    **builder_options
        The builder's other options, such as min_hits.

    Notes
    -----
    The hits need the columns that `columns` lists, as `score_edges` describes. The finder also
    reads hit_id if there is such a column. It orders the hits by the column radius, or else by
    their distance from the origin.

    Examples
    --------
    >>> finder = tg.TrackFinder.for_simulated_events()
    >>> event = tg.simulate_event(particles=100)
    >>> tg.evaluate(finder(event), event).efficiency > 0.9
    True
    """

    __slots__ = ("_classify", "_embed", "_handle", "_known")
    _handle: Handle
    _known: Any  # Go's finderFacts
    _embed: Callable[[Any], Any] | None
    _classify: Callable[[Any, Any], Any] | None

    def __init__(
        self,
        graph: Network | ModuleMap | Callable[[Any], Any],
        classifier: Network | Callable[[Any, Any], Any],
        *,
        score_cut: float | None,
        radius: float | None = None,
        max_neighbors: int | None = None,
        edge_filter: Network | None = None,
        filter_cut: float | None = None,
        builder: Callable[..., Any] = dwalk,
        precision: Precision = "float32",
        **builder_options: Any,
    ) -> None:
        arguments = engine_arguments(
            (graph, edge_filter, classifier),
            (radius, max_neighbors, filter_cut, precision),
            builder,
            {"score_cut": score_cut, **builder_options},
        )
        functions = (step if callable(step) else None for step in (graph, classifier))
        self._adopt(engine.new_finder("cpu", **arguments), *functions)

    def _adopt(self, handle: Handle, embed: Any = None, classify: Any = None) -> TrackFinder:
        self._handle, self._embed, self._classify = handle, embed, classify
        self._known = engine.finder_facts("cpu", finder=handle)
        if self._known.device == "cpu":
            make_inheritable(handle, "inherit_finder")
        return self

    def _origin(self) -> Origin:
        return NO_ARRAYS  # The hits decide the library of a result.

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> TrackFinder:
        """Read a finder from a file that `save` has written.

        No code from the file is run. A damaged file raises ValueError.
        """
        contents = file_io.contents(source := file_io.as_path("path", path))
        try:
            return object.__new__(cls)._adopt(_decoded(contents))
        except (TypeError, ValueError) as error:
            raise ValueError(f"{source} cannot be loaded as a finder: {error}") from None

    @classmethod
    def for_simulated_events(cls) -> TrackFinder:
        """Return a small finder that was trained on `simulate_event`, with up to 1,500 particles.

        It is for trying the library out, and knows no other detector.
        """
        return cls.load(Path(__file__).with_name("simulated.safetensors"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the networks, any module map and the settings to one safetensors file.

        Go programs can open the file too. A finder with a Python function as one of its steps
        cannot be saved.
        """
        if self._has_functions:
            raise ValueError("a finder with a Python function as one of its steps cannot be saved")
        file_io.replace_contents(file_io.as_path("path", path), self._encoded())

    @property
    def _has_functions(self) -> bool:
        return self._embed is not None or self._classify is not None

    def _encoded(self) -> bytes:
        return bytes(engine.encode_finder("cpu", finder=self._handle))

    @property
    def device(self) -> str:
        """The name of the GPU that `to` has put the finder on, or else "cpu"."""
        return str(self._known.device)

    @property
    def columns(self) -> list[str]:
        """The columns of the hits that the finder reads.

        If r, phi or eta is missing, it is computed from x, y and z. A column region may be left out
        if no hit is in a strip end cap.
        """
        return [*self._known.needed, *self._known.optional, *["module"] * self._known.has_map]

    def to(self, device: str) -> TrackFinder:
        """Return the finder on a device, with its weights and any module map copied there.

        A finder on a GPU runs there even for a small event. It keeps its own copy of the map, so
        you need not move the map first.

        Parameters
        ----------
        device : {"cpu", "cuda", "cuda:N"}
            Where the finder should run.
        """
        moved = engine.move_finder(device, finder=self._handle)
        return object.__new__(type(self))._adopt(moved, self._embed, self._classify)

    def __call__(self, event: Any, *, device: str = "auto") -> Tracks:
        """Return an event's tracks, which live where its hits do."""
        if self._classify is not None:
            return self._build(self.scored(event, device=device), device)
        hits = HitColumns(event)
        reply = self._run(engine.find_tracks, hits, self._points(event), device)
        return Tracks._built(reply, hits.array("hit_id"))

    def scored(self, event: Any, *, device: str = "auto") -> Event:
        """Return the event with the finder's edges and their scores, but build no tracks.

        The score cut is not applied yet, so you can pass the result to `scan_thresholds`.
        """
        hits, run = HitColumns(event), engine.find_scores
        if self._classify is not None:
            run = engine.find_graph
        return self._with_graph(event, hits, self._run(run, hits, self._points(event), device))

    def profile(self, event: Any, *, device: str = "auto") -> Table:
        """Run the finder once, and return a table with a row for each step.

        The columns are step, milliseconds, and the number of edges after that step. If the event
        has truth, the table also has the efficiency and the purity of those edges. For the
        classifier, the edges are those above the score cut. For the builder, they are the edges
        between the successive hits of its tracks.

        The first call on a GPU also loads the kernels, so take the times from a later one.

        Examples
        --------
        >>> table = tg.TrackFinder.for_simulated_events().profile(tg.simulate_event(particles=100))
        >>> table["step"].tolist()
        ['features', 'embedding', 'radius graph', 'classifier', 'dwalk']
        """
        seconds: dict[str, float] = {}

        def timed(step: str, function: Callable[..., Any], *arguments: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments)
            seconds[step] = time.perf_counter() - start
            return result

        points = timed("embedding", self._points, event) if self._embed is not None else None
        trace = self._run(engine.trace_finder, hits := HitColumns(event), points, device)
        seconds |= dict(trace.steps)
        if self._classify is None:
            scored = self._with_graph(event, hits, trace.final)
            tracks = Tracks._built(trace.tracks, None)
        else:
            scored = timed("classifier", self._with_graph, event, hits, trace.final)
            tracks = timed(self._known.options.builder, self._build, scored, device)
        built = in_rows(trace.built.ends, 2)
        return finder_reports.profile(self._known.options, seconds, built, scored, tracks)

    def _points(self, event: Any) -> Any:
        return None if self._embed is None else self._embed(event)

    def _inputs(self, hits: HitColumns, points: Any) -> dict[str, Any]:
        names = [*self._known.needed, *self._known.optional]
        if (radius := hits.array("radius")) is None:
            names += ["x", "y", "z", "r"]  # for the distance from the origin
        inputs = {"columns": hits.for_engine(names), "radius": radius}
        if self._known.has_map:
            if hits.array("module") is None:
                raise ValueError(
                    "the hits lack the column module, which a module map needs; read_event makes "
                    "it from the ids of volumes, layers and modules"
                )
            inputs["module"] = hits.array("module")
        if self._embed is not None:
            values, dimensions = as_points("the embedding's result", points)
            inputs["points"] = {"values": values, "dimensions": dimensions}
        return inputs | {"hit_ids": hits.array("hit_id")}

    def _run(self, run: Callable[..., Any], hits: HitColumns, points: Any, device: str) -> Any:
        inputs = self._inputs(hits, points)
        with gauge("TrackFinder", hits.wants_bar(self._chosen(device))) as reading:
            return run(device, finder=self._handle, event=inputs, gauge=reading)

    def _chosen(self, device: str) -> str:
        return self.device if checks.device(device) == "auto" and self.device != "cpu" else device

    def _with_graph(self, given: Any, hits: HitColumns, graph: Any) -> Event:
        def like_the_hits(array: Any) -> Any:
            library = origin_of([given])[isinstance(array, GpuArray)]
            return array if library is None else library(array)

        event, edge_index = hits.as_event(), like_the_hits(in_rows(graph.ends, 2))
        classify = self._classify
        scores = like_the_hits(graph.scores) if classify is None else classify(given, edge_index)
        if scores is None:
            raise TypeError("the classifier must return a score for each edge, not None")
        order = {"radius": like_the_hits(graph.radius)} if event.radius is None else {}
        return event.replace(edge_index=edge_index, scores=scores, edge_truth=None, **order)

    def _build(self, scored: Event, device: str) -> Tracks:
        options = self._known.options._asdict()
        builder: Any = next(each for each in BUILDERS if each.__name__ == options["builder"])
        own = {name: options[name] for name in builder.__kwdefaults__ if name in options}
        tracks: Tracks = builder(scored, **own, device=self._chosen(device))
        return tracks

    def _batch(self, events: Iterable[Any], device: str) -> list[Tracks]:
        def find(device: str, events: list[Any], options: Any) -> list[Tracks]:
            if self._has_functions:  # The events are then still as they were given.
                return [self(event, device=device) for event in events]
            replies = engine.find_batch(device, finder=self._handle, events=events)
            return list(map(Tracks._built, replies, [event["hit_ids"] for event in events]))

        def convert(event: Any) -> Any:
            return event if self._has_functions else self._inputs(HitColumns(event), None)

        return in_calls(find, device, {}, convert, events)

    def _fingerprint(self) -> str | None:
        return None if self._has_functions else hashlib.sha256(self._encoded()).hexdigest()

    def __getstate__(self) -> dict[str, Any]:
        functions = {"embed": self._embed, "classify": self._classify}
        return {"format": pickling.FORMAT, "contents": self._encoded(), **functions}

    def __setstate__(self, state: dict[str, Any]) -> None:
        pickling.check_format(TrackFinder, state)
        self._adopt(_decoded(state["contents"]), state["embed"], state["classify"])

    def _facts(self) -> dict[str, object]:
        steps = finder_reports.steps(self._known, self._embed, self._classify)
        settings = {"precision": self._known.options.precision, "device": self.device}
        return steps | {"columns": ", ".join(self.columns) or "none", **settings}

    def __str__(self) -> str:
        return "\n".join(
            ["TrackFinder", *(f"  {k + ':':<14}{v}" for k, v in self._facts().items())]
        )


def _decoded(contents: bytes) -> Handle:
    handle: Handle = engine.decode_finder("cpu", contents=np.frombuffer(contents, np.uint8))
    return handle
