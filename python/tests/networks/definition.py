"""Inference of acorn's networks as slow, plain NumPy, which the engine must agree with.

`state` is a checkpoint's ``state_dict`` as NumPy arrays, and `settings` its ``hyper_parameters``.
`hits` maps names without acorn's prefix, such as ``"r"``, to unscaled columns. The inputs are
prepared in the columns' own precision and rounded to float32, and the networks run in float64.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

Arrays = Mapping[str, np.ndarray]
Settings = Mapping[str, Any]


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -x))


ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "ELU": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "GELU": lambda x: x * (1 + np.vectorize(math.erf, otypes=[float])(x / math.sqrt(2))) / 2,
    "LeakyReLU": lambda x: np.maximum(x, 0.01 * x),
    "ReLU": lambda x: np.maximum(x, 0),
    "SiLU": lambda x: x * _sigmoid(x),
    "Sigmoid": _sigmoid,
    "Tanh": np.tanh,
}
AGGREGATIONS = {"max": np.max, "mean": np.mean, "min": np.min, "std": np.std, "sum": np.sum}


def embed(state: Arrays, settings: Settings, hits: Arrays) -> np.ndarray:
    """Return MetricLearning's (N, D) unit vectors."""
    x = _node_features(settings, hits)
    layers = {"layernorm": True, "hidden_activation": settings["activation"]}
    points = _mlp(state, layers, "network", [np.where(np.isnan(x), 0, x)], None)
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)


def score(state: Arrays, settings: Settings, hits: Arrays, edges: np.ndarray) -> np.ndarray:
    """Return a score in [0, 1] for each column of the (2, E) edge list."""
    models = {"InteractionGNN2": _gnn2, "InteractionGNN": _gnn, "Filter": _filter}
    return _sigmoid(models[settings["model"]](state, settings, hits, edges))


def edge_features(settings: Settings, hits: Arrays, edges: np.ndarray) -> np.ndarray:
    """Return the (E, F) features that the settings name, from the scaled columns."""
    scaled = _scaled(settings, hits)
    source, target = edges

    def feature(name: str) -> np.ndarray:
        if name == "rphislope":
            return feature("phislope") * ((scaled["r"][source] + scaled["r"][target]) / 2)
        if name == "phislope":
            with np.errstate(divide="ignore", invalid="ignore"):
                return np.nan_to_num(feature("dphi") / feature("dr")).clip(-100, 100)
        column = scaled[{"dr": "r", "dphi": "phi", "dz": "z", "deta": "eta"}[name]]
        change = column[target] - column[source]
        if name != "dphi":
            return change
        angle = change * math.pi  # whatever the scale of phi was
        turns = np.sign(angle) * (abs(angle) > math.pi)
        return (angle - turns * (2 * math.pi)) / math.pi

    names = [name.removeprefix("edge_") for name in settings["edge_features"]]
    return np.column_stack([feature(name) for name in names]).astype(np.float32)


def _gnn2(state: Arrays, settings: Settings, hits: Arrays, edges: np.ndarray) -> np.ndarray:
    """Each step updates the edges and then the nodes, and the edges alone give the logits."""

    def run(name: str, *parts: np.ndarray) -> np.ndarray:
        return _mlp(state, settings, name, list(parts), settings["output_activation"])

    source, target = edges
    x = _node_features(settings, hits)
    if "region" in hits and x.shape[1] == 12:
        end_cap = np.isin(hits["region"], (2, 6))  # strips: the space point replaces both clusters
        x[end_cap] = np.tile(x[end_cap, :4], 3)
    x = first_x = run("node_encoder", x)
    if settings.get("edge_features"):
        e = first_e = run("edge_encoder", edge_features(settings, hits, edges))
    else:
        e = first_e = run("edge_encoder", x[source], x[target])
    how = "sum" if settings.get("aggr", "sum") == "sum" else "mean"
    for step in range(settings["n_graph_iters"]):
        edge_net, node_net = (
            f"{kind}_network" if settings[f"{kind}_net_recurrent"] else f"{kind}_network.{step}"
            for kind in ("edge", "node")
        )
        if settings["concat"]:
            x, e = np.hstack([x, first_x]), np.hstack([e, first_e])
        e = run(edge_net, e, x[source], x[target])
        arriving, leaving = (_reduce(how, e, end, len(x)) for end in (target, source))
        messages = [arriving, leaving] if settings["in_out_diff_agg"] else [arriving + leaving]
        x = run(node_net, *messages, x)
    last = settings["edge_output_transform_final_activation"]
    return _mlp(state, settings, "edge_output_transform", [run("edge_decoder", e)], last)[:, 0]


def _gnn(state: Arrays, settings: Settings, hits: Arrays, edges: np.ndarray) -> np.ndarray:
    """Each step updates the nodes and then the edges, and both give the logits."""

    def run(name: str, *parts: np.ndarray) -> np.ndarray:
        return _mlp(state, settings, name, list(parts), settings.get("output_activation"))

    ways = [edges, edges[::-1]] if settings.get("undirected") else [edges]
    source, target = np.hstack(ways)
    named = settings.get("aggregation", "sum")
    hows = [named] if isinstance(named, str) else named
    x = run("node_encoder", _node_features(settings, hits))
    e = run("edge_encoder", x[source], x[target])
    for step in range(settings["n_graph_iters"]):
        edge_net, node_net = (
            f"{kind}_network"
            if settings.get(f"{kind}_net_recurrent", True)
            else f"{kind}_networks.{step}"
            for kind in ("edge", "node")
        )
        messages = [_reduce(how, e, end, len(x)) for end in (target, source) for how in hows]
        x = run(node_net, x, *messages)
        e = run(edge_net, x[source], x[target], e)
    logits = _mlp(state, settings, "output_edge_classifier", [x[source], x[target], e], None)
    return logits.reshape(len(ways), edges.shape[1]).mean(axis=0)


def _filter(state: Arrays, settings: Settings, hits: Arrays, edges: np.ndarray) -> np.ndarray:
    x = _node_features(settings, hits)
    return _mlp(state, settings, "net", [x[edges[0]], x[edges[1]]], None)[:, 0]


def _scaled(settings: Settings, hits: Arrays) -> dict[str, np.ndarray]:
    scaled = dict(hits)
    for name, scale in zip(_node_names(settings), settings.get("node_scales", []), strict=False):
        scaled[name] = scaled[name] / scale
    return scaled


def _node_names(settings: Settings) -> list[str]:
    return [name.removeprefix("hit_") for name in settings["node_features"]]


def _node_features(settings: Settings, hits: Arrays) -> np.ndarray:
    scaled = _scaled(settings, hits)
    return np.column_stack([scaled[name] for name in _node_names(settings)]).astype(np.float32)


def _mlp(
    state: Arrays, settings: Settings, name: str, parts: list[np.ndarray], last: str | None
) -> np.ndarray:
    """Run the layers stored under `name` on the parts, side by side. `last` ends the last layer."""
    places = sorted(
        int(key.split(".")[-2])
        for key, value in state.items()
        if key.rsplit(".", 2)[0] == name and value.ndim == 2
    )
    x = np.hstack(parts, dtype=np.float64)
    for place in places:
        x = x @ state[f"{name}.{place}.weight"].T + state[f"{name}.{place}.bias"]
        hidden = place != places[-1]
        layer_norm = hidden and settings["layernorm"]
        if layer_norm:  # it has no weights, but takes a place
            x = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-5)
        norm = f"{name}.{place + 1 + layer_norm}"
        if f"{norm}.weight" in state:
            mean = state.get(f"{norm}.running_mean", x.mean(axis=0))
            variance = state.get(f"{norm}.running_var", x.var(axis=0))
            x = (x - mean) / np.sqrt(variance.astype(np.float64) + 6e-5)
            x = x * state[f"{norm}.weight"] + state[f"{norm}.bias"]
        if activation := settings["hidden_activation"] if hidden else last:
            x = ACTIVATIONS[activation](x)
    return x


def _reduce(how: str, values: np.ndarray, node: np.ndarray, nodes: int) -> np.ndarray:
    """Combine the rows of each node. A node that has none gets zeros."""
    result = np.zeros((nodes, values.shape[1]))
    for i in np.unique(node):
        result[i] = AGGREGATIONS[how](values[node == i], axis=0)
    return np.where(result > math.sqrt(1e-5), result, 0) if how == "std" else result
