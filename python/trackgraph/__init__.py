"""Particle track building and graph algorithms, on CPUs and NVIDIA GPUs."""

from trackgraph import _api_analysis, _api_scaling
from trackgraph._ambiguity import Resolution, resolve_ambiguities
from trackgraph._api_analysis import *  # noqa: F403
from trackgraph._api_scaling import *  # noqa: F403
from trackgraph._building import dwalk
from trackgraph._devices import (
    Device,
    MemoryUsage,
    devices,
    memory_usage,
    release_memory,
    set_num_threads,
)
from trackgraph._gpu_array import GpuArray
from trackgraph._graphs.algorithms import bfs, connected_components, pagerank, sssp
from trackgraph._graphs.graph import Graph
from trackgraph._graphs.partition import EdgePartition
from trackgraph._graphs.results import Components, Paths, Ranks
from trackgraph._read_graph import read_graph
from trackgraph._tracks import Tracks

__version__ = "0.1.0"

__all__ = [
    "Components",
    "Device",
    "EdgePartition",
    "GpuArray",
    "Graph",
    "MemoryUsage",
    "Paths",
    "Ranks",
    "Resolution",
    "Tracks",
    "bfs",
    "connected_components",
    "devices",
    "dwalk",
    "memory_usage",
    "pagerank",
    "read_graph",
    "release_memory",
    "resolve_ambiguities",
    "set_num_threads",
    "sssp",
]
__all__ += _api_analysis.__all__
__all__ += _api_scaling.__all__
