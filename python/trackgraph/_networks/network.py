"""A trained network, and the two calls that run one."""

from __future__ import annotations

import json
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge import checks, engine
from trackgraph._bridge.gpu_array import Array, in_rows
from trackgraph._bridge.inherit import make_inheritable
from trackgraph._bridge.native import Handle
from trackgraph._interop.arrays import ArrayLike, as_pair
from trackgraph._interop.origins import NO_ARRAYS, Origin
from trackgraph._interop.progress import gauge
from trackgraph._networks.hit_columns import HitColumns
from trackgraph._results import pickling
from trackgraph._results.summary import Summarised

Precision = Literal["float32", "half"]


class Network(Summarised):
    """A trained network from `read_network`, for `embed`, `score_edges` or a `TrackFinder`.

    It never changes. Its weights are copied to a GPU when it first runs there, and are freed with
    the network.
    """

    __slots__ = ("_handle", "_known", "_settings", "_weights")
    _handle: Handle
    _known: Any  # the model, the dimensions, and the needed and optional columns
    _settings: dict[str, Any]
    _weights: dict[str, NDArray[np.float32]]

    def __init__(self) -> None:
        raise TypeError("make a Network with read_network")

    @classmethod
    def _of(cls, settings: dict[str, Any], weights: dict[str, Any], **forced: Any) -> Network:
        network = object.__new__(cls)
        network._compile(settings, weights, forced)
        return network

    def _compile(self, settings: dict[str, Any], weights: dict[str, Any], forced: Any) -> None:
        listed = [{"name": n, "shape": w.shape, "values": w.ravel()} for n, w in weights.items()]
        text = json.dumps(settings)
        self._handle = engine.new_network("cpu", settings=text, weights=listed, forced=forced)
        self._known = engine.network_facts("cpu", network=self._handle)
        self._settings, self._weights = settings, weights
        make_inheritable(self._handle, "inherit_network")

    def _origin(self) -> Origin:
        return NO_ARRAYS  # The hits decide the library of a result, and the weights have no say.

    def _with_kernels(self, **forced: Any) -> Network:
        """Return the network with the choice of kernels in Go's force.Kernels, for tests."""
        return self._of(self._settings, self._weights, **forced)

    @property
    def model(self) -> str:
        """The name of the model's class in acorn, such as MetricLearning."""
        return str(self._known.model)

    @property
    def columns(self) -> list[str]:
        """The columns of the hits that the network reads.

        If r, phi or eta is missing, it is computed from x, y and z. A column region may be left out
        if no hit is in a strip end cap.
        """
        return [*self._known.needed, *self._known.optional]

    def _inputs(self, hits: HitColumns, precision: str) -> dict[str, Any]:
        columns = hits.for_engine([*self._known.needed, *self._known.optional])
        options = {"precision": checked_precision(precision)}
        return {"network": self._handle, "columns": columns, "options": options}

    def __getstate__(self) -> dict[str, Any]:
        return {"format": pickling.FORMAT, "settings": self._settings, "weights": self._weights}

    def __setstate__(self, state: dict[str, Any]) -> None:
        pickling.check_format(Network, state)
        self._compile(state["settings"], state["weights"], {})

    def _facts(self) -> dict[str, object]:
        count = sum(weight.size for weight in self._weights.values())
        return {"model": self.model, "weights": count, "columns": ", ".join(self.columns)}


def as_network(name: str, value: object) -> Network:
    """Return a value that must be a network."""
    if not isinstance(value, Network):
        raise TypeError(f"{name} must be a Network, not {type(value).__name__}; see read_network")
    return value


def checked_precision(precision: object) -> str:
    """Return the name of a precision."""
    return checks.choice("precision", precision, ("float32", "half"))


def embed(
    event: Any, network: Network, *, precision: Precision = "float32", device: str = "auto"
) -> Array:
    """Run an embedding network, and return a point for each hit.

    Parameters
    ----------
    event : Event, table or mapping
        The hits, as for `score_edges`. But here a feature that is NaN counts as 0, as it does in
        acorn.
    network : Network
        One of acorn's MetricLearning models.
    precision, device
        As in `score_edges`.

    Returns
    -------
    array of shape (N, D)
        The points in float32, on the same device as the hits. Each is a vector of length 1.

    Examples
    --------
    >>> settings = {"model": "MetricLearning", "node_features": ["r", "z"], "activation": "Tanh"}
    >>> weights = {"network.0.weight": [[1.0, 0.0], [0.0, 1.0]], "network.0.bias": [0.0, 0.0]}
    >>> network = tg.read_network({"state_dict": weights, "hyper_parameters": settings})
    >>> tg.embed({"x": [0.0], "y": [30.0], "z": [40.0]}, network)
    array([[0.6, 0.8]], dtype=float32)
    """
    network = as_network("network", network)
    inputs = network._inputs(hits := HitColumns(event, may_mix_events=True), precision)
    with gauge("embed", hits.wants_bar(device)) as reading:
        points = engine.embed(device, **inputs, gauge=reading)
    width = network._known.dimensions
    return in_rows(points, points.shape[0] // width, width)


def score_edges(
    event: Any,
    edge_index: ArrayLike,
    network: Network,
    *,
    precision: Precision = "float32",
    device: str = "auto",
) -> Array:
    """Run an edge classifier, and return a score for each edge.

    Give it the whole graph of one event, and never several events joined together. A score depends
    on the other edges. Also, batch normalisation without running statistics uses the statistics of
    the whole graph, as it does in acorn.

    Parameters
    ----------
    event : Event, table or mapping
        The hits, with the columns that `Network.columns` lists. Give them unscaled, in mm and
        radians. Their names may have acorn's prefix ``hit_``. If r, phi or eta is missing, it is
        computed from x, y and z. Any other missing column is an error, and so is a feature that is
        not finite.
    edge_index : array of shape (2, E), or a pair of arrays
        The row indices of each edge's two hits. A score depends on the edge's direction.
    network : Network
        A Filter, an InteractionGNN or an InteractionGNN2.
    precision : {"float32", "half"}
        With "half", a GPU keeps the weights and activations in float16, and adds in float32. A
        value beyond 65,504 is then an error. The CPU computes in float32 either way.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where to run. The result is on the same device as the input.

    Returns
    -------
    array of shape (E,)
        Scores between 0 and 1, in float32.

    Notes
    -----
    An event's field `eta` describes each hit's particle, so it is never used as the hit's own η.
    Nor is a table's column eta, if it differs from the hits' positions and has one value for each
    particle_id. A column named hit_eta is always used.

    An InteractionGNN2 with twelve features finds the strip end caps by the column region. Without
    that column it treats all hits as if they were in the barrel.

    One device gives exactly the same scores on every run, and two devices agree up to rounding.
    GPUs of compute capability 8.0 or later use their tensor cores.

    Examples
    --------
    This filter likes edges that lead outwards.

    >>> settings = {"model": "Filter", "node_features": ["r"], "hidden_activation": "ReLU"}
    >>> weights = {"net.0.weight": [[-1.0, 1.0]], "net.0.bias": [0.0]}
    >>> checkpoint = {"state_dict": weights, "hyper_parameters": settings | {"layernorm": False}}
    >>> scores = tg.score_edges({"r": [30, 70]}, [[0, 1], [1, 0]], tg.read_network(checkpoint))
    >>> scores.round(3).tolist()
    [1.0, 0.0]
    """
    hits = HitColumns(event, are_referred_to=True)
    inputs = as_network("network", network)._inputs(hits, precision)
    edges = dict(zip(("source", "target"), as_pair("edge_index", edge_index), strict=True))
    with gauge("score_edges", hits.wants_bar(device)) as reading:
        scores: Array = engine.score_edges(device, **inputs, edges=edges, gauge=reading)
    return scores
