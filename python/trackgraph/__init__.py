"""Particle track building and graph algorithms, on CPUs and NVIDIA GPUs."""

import importlib as _importlib
import typing as _typing

from trackgraph import _old_pickles
from trackgraph._bridge.gpu_array import GpuArray
from trackgraph._devices import (
    Device,
    MemoryUsage,
    devices,
    memory_usage,
    release_memory,
    set_num_threads,
)
from trackgraph._graphs.algorithms import (
    connected_components,
    pagerank,
    strongly_connected_components,
)
from trackgraph._graphs.betweenness import Centrality, betweenness
from trackgraph._graphs.by_vertex import Transfers
from trackgraph._graphs.communities import Communities, label_propagation, leiden, modularity
from trackgraph._graphs.cores import Cores, core_numbers
from trackgraph._graphs.graph import Graph
from trackgraph._graphs.partition import EdgePartition
from trackgraph._graphs.results import Components, Paths, Ranks
from trackgraph._graphs.searches import bfs, sssp
from trackgraph._graphs.triangles import Triangles, triangles
from trackgraph._results.table import Table
from trackgraph._tracking.ambiguity import Resolution, resolve_ambiguities
from trackgraph._tracking.batches import build_batch, dwalk_batch, resolve_ambiguities_batch
from trackgraph._tracking.building import component_tracks, dwalk, junction_removal, walkthrough
from trackgraph._tracking.event import Event
from trackgraph._tracking.fitting import Fits, fit_tracks
from trackgraph._tracking.hit_graphs import label_edges, radius_graph, true_edges
from trackgraph._tracking.simulate import simulate_event
from trackgraph._tracking.tracks import Tracks

if _typing.TYPE_CHECKING:
    from trackgraph._on_demand import (
        ClusterGraph,
        EdgeReport,
        Events,
        FolderRun,
        Report,
        evaluate,
        evaluate_edges,
        plot_component,
        plot_efficiency,
        plot_event,
        plot_fake_rate,
        plot_scan,
        plot_sharing,
        process_folder,
        read_event,
        read_events,
        read_graph,
        read_results,
        read_tracks,
        scan_edges,
        scan_thresholds,
        write_graph,
        write_tracks,
    )

__version__ = "0.2.0"

__all__ = [
    "Centrality",
    "ClusterGraph",
    "Communities",
    "Components",
    "Cores",
    "Device",
    "EdgePartition",
    "EdgeReport",
    "Event",
    "Events",
    "Fits",
    "FolderRun",
    "GpuArray",
    "Graph",
    "MemoryUsage",
    "Paths",
    "Ranks",
    "Report",
    "Resolution",
    "Table",
    "Tracks",
    "Transfers",
    "Triangles",
    "betweenness",
    "bfs",
    "build_batch",
    "component_tracks",
    "connected_components",
    "core_numbers",
    "devices",
    "dwalk",
    "dwalk_batch",
    "evaluate",
    "evaluate_edges",
    "fit_tracks",
    "junction_removal",
    "label_edges",
    "label_propagation",
    "leiden",
    "memory_usage",
    "modularity",
    "pagerank",
    "plot_component",
    "plot_efficiency",
    "plot_event",
    "plot_fake_rate",
    "plot_scan",
    "plot_sharing",
    "process_folder",
    "radius_graph",
    "read_event",
    "read_events",
    "read_graph",
    "read_results",
    "read_tracks",
    "release_memory",
    "resolve_ambiguities",
    "resolve_ambiguities_batch",
    "scan_edges",
    "scan_thresholds",
    "set_num_threads",
    "simulate_event",
    "sssp",
    "strongly_connected_components",
    "triangles",
    "true_edges",
    "walkthrough",
    "write_graph",
    "write_tracks",
]

if not _typing.TYPE_CHECKING:  # A type checker would take any misspelt name for one of these.

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(_importlib.import_module("trackgraph._on_demand"), name)
        return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


# A pickle names its class's module. With the public one there, private files are free to move.
for _name in __all__:
    if isinstance(globals().get(_name), type):
        globals()[_name].__module__ = __name__
_old_pickles.keep_loadable(_importlib.import_module(__name__))
