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
from trackgraph._tracks import Tracks

__version__ = "0.1.0"

__all__ = [
    "Device",
    "GpuArray",
    "MemoryUsage",
    "Resolution",
    "Tracks",
    "devices",
    "dwalk",
    "memory_usage",
    "release_memory",
    "resolve_ambiguities",
    "set_num_threads",
]
__all__ += _api_analysis.__all__
__all__ += _api_scaling.__all__
