# The public names. Type checkers and editors read this file, and so does __init__.py.
# To export a name, add a line here.

from trackgraph._analysis.edge_rates import EdgeReport as EdgeReport
from trackgraph._analysis.edge_rates import evaluate_edges as evaluate_edges
from trackgraph._analysis.edge_rates import scan_edges as scan_edges
from trackgraph._analysis.evaluate import evaluate as evaluate
from trackgraph._analysis.report import Report as Report
from trackgraph._analysis.scan import scan_thresholds as scan_thresholds
from trackgraph._bridge.gpu_array import GpuArray as GpuArray
from trackgraph._devices import Device as Device
from trackgraph._devices import MemoryUsage as MemoryUsage
from trackgraph._devices import devices as devices
from trackgraph._devices import memory_usage as memory_usage
from trackgraph._devices import release_memory as release_memory
from trackgraph._devices import set_num_threads as set_num_threads
from trackgraph._formats.events import Events as Events
from trackgraph._formats.events import read_event as read_event
from trackgraph._formats.events import read_events as read_events
from trackgraph._formats.graphs.reading import read_graph as read_graph
from trackgraph._formats.graphs.writing import write_graph as write_graph
from trackgraph._formats.module_maps.files import read_module_map as read_module_map
from trackgraph._formats.module_maps.files import write_module_map as write_module_map
from trackgraph._formats.track_files import read_tracks as read_tracks
from trackgraph._formats.track_files import write_tracks as write_tracks
from trackgraph._graphs.algorithms import connected_components as connected_components
from trackgraph._graphs.algorithms import pagerank as pagerank
from trackgraph._graphs.algorithms import (
    strongly_connected_components as strongly_connected_components,
)
from trackgraph._graphs.betweenness import Centrality as Centrality
from trackgraph._graphs.betweenness import betweenness as betweenness
from trackgraph._graphs.by_vertex import Transfers as Transfers
from trackgraph._graphs.communities import Communities as Communities
from trackgraph._graphs.communities import label_propagation as label_propagation
from trackgraph._graphs.communities import leiden as leiden
from trackgraph._graphs.communities import modularity as modularity
from trackgraph._graphs.cores import Cores as Cores
from trackgraph._graphs.cores import core_numbers as core_numbers
from trackgraph._graphs.graph import Graph as Graph
from trackgraph._graphs.partition import EdgePartition as EdgePartition
from trackgraph._graphs.results import Components as Components
from trackgraph._graphs.results import Paths as Paths
from trackgraph._graphs.results import Ranks as Ranks
from trackgraph._graphs.searches import bfs as bfs
from trackgraph._graphs.searches import sssp as sssp
from trackgraph._graphs.triangles import Triangles as Triangles
from trackgraph._graphs.triangles import triangles as triangles
from trackgraph._interop.host import to_numpy as to_numpy
from trackgraph._plots.component import plot_component as plot_component
from trackgraph._plots.event import plot_event as plot_event
from trackgraph._plots.results import plot_efficiency as plot_efficiency
from trackgraph._plots.results import plot_fake_rate as plot_fake_rate
from trackgraph._plots.results import plot_scan as plot_scan
from trackgraph._plots.results import plot_sharing as plot_sharing
from trackgraph._results.table import Table as Table
from trackgraph._scaling.cluster_graph import ClusterGraph as ClusterGraph
from trackgraph._scaling.folder import process_folder as process_folder
from trackgraph._scaling.folder import read_results as read_results
from trackgraph._scaling.outcomes import FolderRun as FolderRun
from trackgraph._tracking.ambiguity import Resolution as Resolution
from trackgraph._tracking.ambiguity import resolve_ambiguities as resolve_ambiguities
from trackgraph._tracking.batches import build_batch as build_batch
from trackgraph._tracking.batches import dwalk_batch as dwalk_batch
from trackgraph._tracking.batches import resolve_ambiguities_batch as resolve_ambiguities_batch
from trackgraph._tracking.building import component_tracks as component_tracks
from trackgraph._tracking.building import dwalk as dwalk
from trackgraph._tracking.building import junction_removal as junction_removal
from trackgraph._tracking.building import walkthrough as walkthrough
from trackgraph._tracking.clustering import condense as condense
from trackgraph._tracking.clustering import dbscan as dbscan
from trackgraph._tracking.event import Event as Event
from trackgraph._tracking.fitting import Fits as Fits
from trackgraph._tracking.fitting import fit_tracks as fit_tracks
from trackgraph._tracking.hit_graphs import knn_graph as knn_graph
from trackgraph._tracking.hit_graphs import label_edges as label_edges
from trackgraph._tracking.hit_graphs import radius_graph as radius_graph
from trackgraph._tracking.hit_graphs import true_edges as true_edges
from trackgraph._tracking.module_map import ModuleMap as ModuleMap
from trackgraph._tracking.module_map import module_map_graph as module_map_graph
from trackgraph._tracking.simulate import simulate_event as simulate_event
from trackgraph._tracking.tracks import Tracks as Tracks

__version__: str
