"""The public names for events, files, truth matching and plots."""

from trackgraph._simulate import Event, simulate_event

__all__ = ["Event", "simulate_event"]
