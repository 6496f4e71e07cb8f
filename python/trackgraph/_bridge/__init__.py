"""Calls into the Go engine, and the GPU arrays that go in and come out."""
