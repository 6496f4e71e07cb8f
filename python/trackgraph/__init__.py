"""Particle track building and graph algorithms, on CPUs and NVIDIA GPUs."""

from trackgraph._ambiguity import Resolution, resolve_ambiguities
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
from trackgraph._simulate import Event, simulate_event
from trackgraph._tracks import Tracks

__version__ = "0.1.0"

__all__ = [
    "Device",
    "Event",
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
    "simulate_event",
]
