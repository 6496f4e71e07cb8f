"""The public names for batches, folders and clusters."""

from trackgraph._batches import dwalk_batch, resolve_ambiguities_batch

__all__ = ["dwalk_batch", "resolve_ambiguities_batch"]
