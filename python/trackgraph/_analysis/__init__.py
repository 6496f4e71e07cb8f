"""Judging tracks against the truth."""
