"""The public names for events, files, truth matching and plots."""

from trackgraph._building import component_tracks, junction_removal
from trackgraph._evaluate import evaluate
from trackgraph._event import Event
from trackgraph._files import read_event, read_tracks, write_tracks
from trackgraph._plot_component import plot_component
from trackgraph._plot_event import plot_event
from trackgraph._plot_results import plot_efficiency, plot_scan, plot_sharing
from trackgraph._report import Report
from trackgraph._scan import scan_thresholds
from trackgraph._simulate import simulate_event
from trackgraph._table import Table

__all__ = [
    "Event",
    "Report",
    "Table",
    "component_tracks",
    "evaluate",
    "junction_removal",
    "plot_component",
    "plot_efficiency",
    "plot_event",
    "plot_scan",
    "plot_sharing",
    "read_event",
    "read_tracks",
    "scan_thresholds",
    "simulate_event",
    "write_tracks",
]
