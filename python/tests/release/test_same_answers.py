"""Answers that depend on every bit of rounding, as on x86-64. Arm must give them too."""

import zlib

import numpy as np
import pytest

import trackgraph as tg


def uniform(count, seed):
    """Return numbers below 1 that no version of NumPy changes."""
    state = (np.arange(count, dtype=np.uint64) + np.uint64(seed << 32)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    return (
        (state ^ state >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(11)
    ) / 2**53


def graph(device):
    ends = (2000 * uniform(20_000, 1)).astype(int).reshape(2, -1)
    return tg.Graph.from_edges(*ends, uniform(10_000, 2), directed=False, repeats="min").to(device)


def walked(device):
    source = (5000 * uniform(20_000, 3)).astype(int)
    target = (source + 1 + 20 * uniform(20_000, 4)).astype(int)
    return tg.dwalk((source, target), uniform(20_000, 5), np.arange(5030.0), device=device).hits


def lattice(dtype):
    return (np.round(uniform(9000, 6) * 20).reshape(-1, 3) / 10).astype(dtype)


ANSWERS = {
    "dwalk": (walked, 226996902),
    "radius_graph": (lambda d: tg.radius_graph(lattice("f4"), 0.3, device=d), 2031772664),
    "radius_graph, float64": (lambda d: tg.radius_graph(lattice("f8"), 0.3, device=d), 41219642),
    "sssp": (lambda d: tg.sssp(graph(d), 0).distance, 3213704625),
    "leiden": (lambda d: tg.leiden(graph(d), weighted=True, resolution=1.1).labels, 513373498),
}


@pytest.mark.large
@pytest.mark.parametrize("name", ANSWERS)
def test_the_bits_are_the_recorded_ones(device, name):
    compute, checksum = ANSWERS[name]
    assert zlib.crc32(np.asarray(compute(device)).tobytes()) == checksum
