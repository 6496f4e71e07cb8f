"""The public names for batches, folders and clusters."""

from trackgraph._batches import dwalk_batch, resolve_ambiguities_batch
from trackgraph._cluster_graph import ClusterGraph
from trackgraph._folder import FolderRun, process_folder

__all__ = [
    "ClusterGraph",
    "FolderRun",
    "dwalk_batch",
    "process_folder",
    "resolve_ambiguities_batch",
]
