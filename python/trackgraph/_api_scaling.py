"""The public names for batches, folders and clusters."""

__all__: list[str] = []
