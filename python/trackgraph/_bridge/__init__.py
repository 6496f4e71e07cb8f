"""Calls into the Go engine, and the GPU arrays that go in and come out."""

from trackgraph._bridge.gpu_array import engine

__all__ = ["engine"]
