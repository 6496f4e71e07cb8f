"""Particle track building and graph algorithms, on CPUs and NVIDIA GPUs."""

from trackgraph import _old_pickles
from trackgraph._analysis.edge_rates import EdgeReport, evaluate_edges, scan_edges
from trackgraph._analysis.evaluate import evaluate
from trackgraph._analysis.report import Report
from trackgraph._analysis.scan import scan_thresholds
from trackgraph._bridge.gpu_array import GpuArray
from trackgraph._devices import (
    Device,
    MemoryUsage,
    devices,
    memory_usage,
    release_memory,
    set_num_threads,
)
from trackgraph._formats.events import Events, read_events
from trackgraph._formats.files import read_event, read_tracks, write_tracks
from trackgraph._formats.graph_writing import write_graph
from trackgraph._formats.graphs import read_graph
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
from trackgraph._plots.component import plot_component
from trackgraph._plots.event import plot_event
from trackgraph._plots.results import plot_efficiency, plot_fake_rate, plot_scan, plot_sharing
from trackgraph._results.table import Table
from trackgraph._scaling.cluster_graph import ClusterGraph
from trackgraph._scaling.folder import process_folder
from trackgraph._scaling.folder_result import FolderRun
from trackgraph._tracking.ambiguity import Resolution, resolve_ambiguities
from trackgraph._tracking.batches import build_batch, dwalk_batch, resolve_ambiguities_batch
from trackgraph._tracking.building import component_tracks, dwalk, junction_removal, walkthrough
from trackgraph._tracking.event import Event
from trackgraph._tracking.fitting import Fits, fit_tracks
from trackgraph._tracking.hit_graphs import label_edges, radius_graph, true_edges
from trackgraph._tracking.simulate import simulate_event
from trackgraph._tracking.tracks import Tracks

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

# A pickle names its class's module. With the public one there, private files are free to move.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
_old_pickles.keep_loadable(globals())
