"""Comparing the two devices without another CUDA library."""

import numpy as np

from trackgraph._bridge import engine


def upload(array):
    return engine.copy("cuda", array=np.ascontiguousarray(array))


def same_on_both(function, *arguments, **options):
    results = [function(*arguments, **options, device=device) for device in ("cpu", "cuda")]
    assert results[1].device == "cuda:0"
    assert results[0].to_arrow() == results[1].to_arrow()
