"""The public names for files, judging, plots and clusters, which are imported on first use.

With what they need from the standard library, they would be a third of the time of an import.
A worker may use one of these classes without this module, so each names the package itself.
"""

from trackgraph._analysis.edge_rates import EdgeReport, evaluate_edges, scan_edges
from trackgraph._analysis.evaluate import evaluate
from trackgraph._analysis.report import Report
from trackgraph._analysis.scan import scan_thresholds
from trackgraph._formats.events import Events, read_events
from trackgraph._formats.files import read_event, read_tracks, write_tracks
from trackgraph._formats.graph_writing import write_graph
from trackgraph._formats.graphs import read_graph
from trackgraph._plots.component import plot_component
from trackgraph._plots.event import plot_event
from trackgraph._plots.results import plot_efficiency, plot_fake_rate, plot_scan, plot_sharing
from trackgraph._scaling.cluster_graph import ClusterGraph
from trackgraph._scaling.folder import process_folder, read_results
from trackgraph._scaling.folder_result import FolderRun

__all__ = [
    "ClusterGraph",
    "EdgeReport",
    "Events",
    "FolderRun",
    "Report",
    "evaluate",
    "evaluate_edges",
    "plot_component",
    "plot_efficiency",
    "plot_event",
    "plot_fake_rate",
    "plot_scan",
    "plot_sharing",
    "process_folder",
    "read_event",
    "read_events",
    "read_graph",
    "read_results",
    "read_tracks",
    "scan_edges",
    "scan_thresholds",
    "write_graph",
    "write_tracks",
]
