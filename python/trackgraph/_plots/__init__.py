"""Plots of events and of results."""
