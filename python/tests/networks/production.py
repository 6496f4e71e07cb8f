"""Networks of production size with random weights, and the PyTorch that they are timed against.

`checkpoint(name)` is like one of acorn's. `baseline` does the work of acorn's class with the same
tensor operations. It is given its features ready-made, by `inputs`.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from networks.definition import Arrays, Settings, _node_features, edge_features

KINDS = ("", "cluster_{}_1", "cluster_{}_2")
TWELVE = [kind.format(name) or name for kind in KINDS for name in ("r", "phi", "z", "eta")]
GNN2 = {
    "model": "InteractionGNN2",
    "node_features": TWELVE,
    "node_scales": [1000.0, math.pi, 1000.0, 1.0] * 3,
    "edge_features": ["dr", "dphi", "dz", "deta", "phislope", "rphislope"],
    "n_graph_iters": 8,
    "hidden_activation": "ReLU",
    "output_activation": "ReLU",
    "edge_output_transform_final_activation": None,
    "concat": True,
    "node_net_recurrent": False,
    "edge_net_recurrent": False,
    "in_out_diff_agg": True,
    "layernorm": True,
    "batchnorm": False,
}
THREE = {"node_features": TWELVE[:3], "node_scales": [1000.0, math.pi, 1000.0]}
SETTINGS: dict[str, dict[str, Any]] = {
    "layer-norm-32": GNN2 | {"hidden": 32},
    "layer-norm-128": GNN2 | {"hidden": 128},
    "batch-norm-128": GNN2 | {"hidden": 128, "layernorm": False, "batchnorm": True},  # CTD_2023
    "undirected-128": THREE  # Example_1
    | {
        "model": "InteractionGNN",
        "hidden": 128,
        "n_graph_iters": 8,
        "hidden_activation": "SiLU",
        "output_activation": "Tanh",
        "aggregation": ["sum", "mean", "max", "std"],
        "undirected": True,
        "layernorm": True,
    },
    "embedding-1024": THREE | {"model": "MetricLearning", "emb_hidden": 1024, "activation": "Tanh"},
}


def checkpoint(name: str) -> dict[str, Any]:
    """Return one of `SETTINGS`, with seeded weights."""
    settings, random, state = SETTINGS[name], np.random.RandomState(0), {}
    h = settings.get("hidden", 0)
    if settings["model"] == "MetricLearning":
        widths = {"network": [3, *[settings["emb_hidden"]] * 4, 12]}
    elif settings["model"] == "InteractionGNN":
        firsts = {"node_encoder": 3, "edge_encoder": 2 * h, "edge_network": 3 * h}
        widths = {key: [n, h, h] for key, n in (firsts | {"node_network": 9 * h}).items()}
        widths["output_edge_classifier"] = [3 * h, h, h, 1]
    else:
        firsts = {"node_encoder": 12, "edge_encoder": 6, "edge_decoder": h}
        for step in range(settings["n_graph_iters"]):
            firsts |= {f"edge_network.{step}": 6 * h, f"node_network.{step}": 4 * h}
        widths = {key: [n, h, h, h] for key, n in firsts.items()}
        widths["edge_output_transform"] = [h, h, 1]
    for key, sizes in widths.items():
        for layer, (before, after) in enumerate(itertools.pairwise(sizes)):
            state[f"{key}.{3 * layer}.weight"] = random.randn(after, before) / math.sqrt(before)
            state[f"{key}.{3 * layer}.bias"] = random.randn(after) / 10
            if settings.get("batchnorm") and layer < len(sizes) - 2:
                state[f"{key}.{3 * layer + 1}.weight"] = np.full(after, 0.5)
                state[f"{key}.{3 * layer + 1}.bias"] = np.full(after, 0.5)
    tensors = {key: torch.tensor(value, dtype=torch.float32) for key, value in state.items()}
    return {"state_dict": tensors, "hyper_parameters": settings}


def columns(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> dict[str, np.ndarray]:
    """Return the twelve hit columns, with each hit standing for both of its clusters."""
    r = np.hypot(x, y)
    return dict(zip(TWELVE, [r, np.arctan2(y, x), z, np.arcsinh(z / r)] * 3, strict=True))


def inputs(settings: Settings, hits: Arrays, edges: np.ndarray) -> list[Tensor]:
    """Return the arguments of a baseline."""
    arrays = [_node_features(settings, hits)]
    if settings["model"] != "MetricLearning":
        arrays.append(edges.astype(np.int64))
    if settings.get("edge_features"):
        arrays.append(edge_features(settings, hits, edges))
    return [torch.tensor(array) for array in arrays]


def baseline(state: dict[str, Tensor], settings: Settings) -> Callable[..., Tensor]:
    """Return the network as a function, which runs where `state` is and in its precision."""
    inner = getattr(torch.nn, settings.get("hidden_activation") or settings["activation"])()
    outer = getattr(torch.nn, settings.get("output_activation", "Identity"))()

    def mlp(name: str, *parts: Tensor, last: Callable[[Tensor], Tensor] = outer) -> Tensor:
        x = torch.cat(parts, dim=1)
        for place in range(0, 30, 3):
            x = functional.linear(x, state[f"{name}.{place}.weight"], state[f"{name}.{place}.bias"])
            if f"{name}.{place + 3}.weight" not in state:
                break
            if settings.get("batchnorm"):
                gain, shift = (state[f"{name}.{place + 1}.{kind}"] for kind in ("weight", "bias"))
                x = inner(functional.batch_norm(x, None, None, gain, shift, True, eps=6e-5))
            else:
                x = inner(functional.layer_norm(x, x.shape[1:]))
        return last(x)

    def total(e: Tensor, end: Tensor, hits: int) -> Tensor:
        return e.new_zeros(hits, e.shape[1]).index_add_(0, end, e)

    def four_ways(e: Tensor, end: Tensor, hits: int) -> list[Tensor]:
        count = total(torch.ones_like(e[:, :1]), end, hits).clamp(min=1)
        summed, index = total(e, end, hits), end[:, None].expand_as(e)
        most = torch.zeros_like(summed).scatter_reduce_(0, index, e, "amax", include_self=False)
        variance = total(e * e, end, hits) / count - (summed / count) ** 2
        return [summed, summed / count, most, torch.where(variance > 1e-5, variance, 0).sqrt()]

    def embedding(x: Tensor) -> Tensor:
        return functional.normalize(mlp("network", x))

    def gnn(x: Tensor, edges: Tensor) -> Tensor:
        source, target = torch.cat([edges, edges.flip(0)], dim=1)
        x = mlp("node_encoder", x)
        e = mlp("edge_encoder", x[source], x[target])
        for _ in range(settings["n_graph_iters"]):
            x = mlp("node_network", x, *four_ways(e, target, len(x)), *four_ways(e, source, len(x)))
            e = mlp("edge_network", x[source], x[target], e)
        logits = mlp("output_edge_classifier", x[source], x[target], e, last=torch.clone)
        return logits.view(2, -1).mean(dim=0).sigmoid()

    def gnn2(x: Tensor, edges: Tensor, e: Tensor) -> Tensor:
        source, target = edges
        x = first_x = mlp("node_encoder", x)
        e = first_e = mlp("edge_encoder", e)
        for step in range(settings["n_graph_iters"]):
            x = torch.cat([x, first_x], dim=1)
            e = mlp(f"edge_network.{step}", e, first_e, x[source], x[target])
            x = mlp(f"node_network.{step}", total(e, target, len(x)), total(e, source, len(x)), x)
        return mlp("edge_output_transform", mlp("edge_decoder", e), last=torch.sigmoid)[:, 0]

    models = {"MetricLearning": embedding, "InteractionGNN": gnn, "InteractionGNN2": gnn2}
    return models[settings["model"]]
