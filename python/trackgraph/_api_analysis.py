"""The public names for events, files, truth matching and plots."""

from trackgraph._building import component_tracks, junction_removal
from trackgraph._evaluate import evaluate
from trackgraph._event import Event
from trackgraph._files import read_event, read_tracks, write_tracks
from trackgraph._report import Report
from trackgraph._simulate import simulate_event
from trackgraph._table import Table

__all__ = [
    "Event",
    "Report",
    "Table",
    "component_tracks",
    "evaluate",
    "junction_removal",
    "read_event",
    "read_tracks",
    "simulate_event",
    "write_tracks",
]
