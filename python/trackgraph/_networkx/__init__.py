"""The backend through which NetworkX's functions run on the engine."""
