"""Trained networks, and the finder that goes from hits to tracks with them."""
