"""Reads acorn's checkpoints, and turns their hyperparameters into the engine's settings."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge import checks
from trackgraph._bridge.memory import afford
from trackgraph._formats.acorn import torch_files
from trackgraph._formats.tables import file_io
from trackgraph._networks.network import Network

# These are InteractionGNN2 with sums only, and with one set of weights or one for each step.
_SHARES_WEIGHTS = {"RecurrentInteractionGNN2": True, "ChainedInteractionGNN2": False}
# The weights by which each class is known, where the hyperparameters do not name it.
_MODEL_BY_KEY = {
    "edge_output_transform": "InteractionGNN2",
    "output_edge_classifier": "InteractionGNN",
    "net": "Filter",
    "network": "MetricLearning",
}
_OTHER_MODEL_BY_KEY = {"convs": "InteractionGNNWithPyG", "gnn": "GNNFilter"}
_MODELS = (*sorted(_MODEL_BY_KEY.values()), *_SHARES_WEIGHTS)
_REQUIRED = object()


def read_network(source: str | os.PathLike[str] | Any) -> Network:
    """Read a network that was trained with acorn. This needs no PyTorch.

    The models are acorn's MetricLearning, Filter, InteractionGNN and InteractionGNN2, with the
    chained and recurrent variants of the last. A network is never run approximately: another model,
    an unknown activation, aggregation or edge feature, or an unused weight is an error.

    Parameters
    ----------
    source : path, module or mapping
        The path of a Lightning checkpoint. No code from the file is run. You can also give one of
        acorn's modules in memory, or a mapping with the keys state_dict and hyper_parameters.

    Returns
    -------
    Network

    Examples
    --------
    >>> settings = {"model": "MetricLearning", "node_features": ["r", "z"], "activation": "Tanh"}
    >>> weights = {"network.0.weight": [[1.0, 0.0], [0.0, 1.0]], "network.0.bias": [0.0, 0.0]}
    >>> tg.read_network({"state_dict": weights, "hyper_parameters": settings})
    <Network model: MetricLearning, weights: 6, columns: r, z>
    """
    if hasattr(source, "state_dict") and not isinstance(source, Mapping):
        return _from_checkpoint(_checkpoint_of(source))
    if isinstance(source, Mapping):
        return _from_checkpoint(source)
    path = file_io.as_path("source", source)
    checkpoint = _load(path)
    try:
        return _from_checkpoint(checkpoint)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


def _load(path: Path) -> Any:
    """Return a file's weights and hyperparameters. The optimiser's state is never unpacked."""
    raw = file_io.contents(path)
    try:
        # A checkpoint names its callbacks' and loggers' classes. Like all others, they stay inert.
        saved = torch_files.load(raw, accepts_any_name=True)
        parts = saved if isinstance(saved, dict) else {}
        return {
            part: {key: torch_files.plain(value) for key, value in parts[part].items()}
            for part in ("state_dict", "hyper_parameters")
            if part in parts
        }
    except MemoryError:
        raise
    except Exception as error:  # A damaged pickle can raise anything.
        raise ValueError(f"{path}: the file is damaged, or was not saved by PyTorch") from error


def _checkpoint_of(module: Any) -> dict[str, Any]:
    module = getattr(module, "_orig_mod", module)  # torch.compile wraps a module.
    name = type(module).__name__
    if not isinstance(given := getattr(module, "hparams", None), Mapping):
        raise TypeError(f"the module {name} has no hparams, so it is not one of acorn's")
    classes = type(module).__mro__
    known = next((kind for kind in classes if kind.__name__ in _MODELS), None)
    if known and any("forward" in vars(kind) for kind in classes[: classes.index(known)]):
        raise ValueError(
            f"{name} replaces the method forward of {known.__name__}, so trackgraph cannot run it; "
            "a TrackFinder takes any other model as a Python function"
        )
    model = name if name in _MODELS else given.get("model", name)
    return {"state_dict": module.state_dict(), "hyper_parameters": {**given, "model": model}}


def _from_checkpoint(checkpoint: Mapping[str, Any]) -> Network:
    for part in ("state_dict", "hyper_parameters"):
        if not isinstance(checkpoint.get(part), Mapping):
            raise ValueError(f"there is no {part}, so this is not a Lightning checkpoint")
    state, given = checkpoint["state_dict"], _Hyperparameters(checkpoint["hyper_parameters"])
    names = {str(key).removeprefix("_orig_mod."): key for key in state}
    settings = given.settings(given.model({name.partition(".")[0] for name in names}))
    return Network._of(settings, {name: _weight(name, state[key]) for name, key in names.items()})


def _weight(name: str, value: Any) -> NDArray[np.float32]:
    if hasattr(value, "detach"):
        value = value.detach().cpu().float().numpy()
    if (array := np.asarray(value)).dtype.kind not in "fiu":
        raise TypeError(f"the weight {name} is not an array of real numbers")
    afford(f"the weight {name}", 4 * array.size)
    with np.errstate(over="ignore"):  # The engine refuses the infinity.
        return np.array(array, np.float32, order="C")


class _Hyperparameters:
    """A checkpoint's hyperparameters. Most describe the training, and only the others are read."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = values

    def model(self, modules: set[str]) -> str:
        """Return the class, given the names of the checkpoint's top-level modules."""
        by_key = _OTHER_MODEL_BY_KEY | _MODEL_BY_KEY
        # Exa.TrkX, which came before acorn, calls the class "name".
        by_weights = next((by_key[key] for key in by_key if key in modules), self.get("name", None))
        model = self.get("model", by_weights)
        if model not in _MODELS:
            which = "an unknown one" if model is None else model
            raise ValueError(
                f"the model is {which}, but trackgraph can run only {', '.join(_MODELS)}; "
                "a TrackFinder takes any other model as a Python function"
            )
        return str(model)

    def get(self, key: str, default: Any = _REQUIRED) -> Any:
        if key not in self.values and default is _REQUIRED:
            raise ValueError(f"the hyperparameter {key} is missing")
        return self.values.get(key, default)

    def flag(self, key: str, default: Any = _REQUIRED) -> bool:
        return checks.truth(key, self.get(key, default) or False)

    def name(self, key: str, default: Any = _REQUIRED) -> str:
        return checks.string(key, self.get(key, default) or "")

    def items(self, key: str, default: Any = _REQUIRED) -> list[Any]:
        values = self.get(key, default)
        if isinstance(values, (Mapping, str)) or not hasattr(values, "__iter__"):
            if values is not None:
                raise TypeError(f"{key} must be a list, not {type(values).__name__}")
            return []
        return [torch_files.plain(value) for value in values]

    def names(self, key: str, prefix: str = "", default: Any = _REQUIRED) -> list[str]:
        return [checks.string(key, name).removeprefix(prefix) for name in self.items(key, default)]

    def settings(self, model: str) -> dict[str, Any]:
        """Return the JSON form of Go's network.Settings."""
        scales = [checks.real("node_scales", scale) for scale in self.items("node_scales", None)]
        if not np.isfinite(scales).all():
            raise ValueError(f"node_scales is {scales}, but all must be finite")
        settings: dict[str, Any] = {"model": model, "node_scales": scales}
        settings["node_features"] = self.names("node_features", "hit_")
        if model == "MetricLearning":
            settings["hidden_activation"] = self.name("activation")
            return settings | {"undirected": self.flag("undirected", False)}
        settings["hidden_activation"] = self.name("hidden_activation")
        settings["layernorm"] = self.flag("layernorm")
        if model == "Filter":
            return settings
        steps = checks.integer("n_graph_iters", self.get("n_graph_iters"))
        own = self._of_gnn() if model == "InteractionGNN" else self._of_gnn2(model)
        return settings | {"n_graph_iters": steps} | own

    def _of_gnn(self) -> dict[str, Any]:
        named = self.get("aggregation", "sum")
        return {
            "output_activation": self.name("output_activation", None),
            "aggregation": [named] if isinstance(named, str) else self.names("aggregation"),
            "undirected": self.flag("undirected", False),
            "node_net_recurrent": self.flag("node_net_recurrent", True),
            "edge_net_recurrent": self.flag("edge_net_recurrent", True),
        }

    def _of_gnn2(self, model: str) -> dict[str, Any]:
        is_variant = model in _SHARES_WEIGHTS
        only_sums = is_variant or self.get("aggr", "sum") == "sum"  # acorn averages for all others.
        final = "edge_output_transform_final_activation"
        settings = {
            "model": "InteractionGNN2",
            "output_activation": self.name("output_activation"),
            final: self.name(final, None),
            "aggregation": ["sum" if only_sums else "mean"],
            "edge_features": self.names("edge_features", "edge_", None),
            "concat": self.flag("concat"),
            "in_out_diff_agg": self.flag("in_out_diff_agg"),
            "end_cap_rule": not is_variant,
        }
        for key in ("node_net_recurrent", "edge_net_recurrent"):
            settings[key] = _SHARES_WEIGHTS[model] if is_variant else self.flag(key)
        return settings
