"""Paged graphs of gigabytes."""

import os

import numpy as np
import pytest

import trackgraph as tg
from support import host

pytestmark = [pytest.mark.gpu, pytest.mark.hardware, pytest.mark.alone]


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    yield torch
    torch.cuda.empty_cache()
    tg.release_memory()


def torus(torch, side, reach):
    """Join each cell to the nearest `reach` on either side in its row and in its column."""
    cell = torch.arange(side * side, dtype=torch.int32, device="cuda")[:, None]
    steps = torch.cat([cell[1 : reach + 1, 0], -cell[1 : reach + 1, 0]])
    targets = np.empty((side * side, 2 * len(steps)), np.int32)
    for first in range(0, len(cell), 1 << 20):
        part = cell[first : first + (1 << 20)]
        along, across = (part + steps) % side + part // side * side, (part + steps * side) % side**2
        torch.from_numpy(targets[first : first + len(part)]).copy_(torch.cat([along, across], 1))
    offsets = np.arange(len(cell) + 1) * targets.shape[1]
    graph = tg.Graph.from_csr(offsets, targets.ravel(), directed=False, copy=False)
    away = np.arange(side)
    hops = -(-np.minimum(away, side - away) // reach)
    return graph, (hops[:, None] + hops).ravel(), targets.nbytes


def verify(graph, hops):
    for search in (tg.bfs, tg.sssp):
        assert np.array_equal(host(search(graph, 0).distance), hops)
    assert tg.connected_components(graph).count == 1
    assert np.allclose(len(hops) * host(tg.pagerank(graph).rank), 1, rtol=1e-5)
    assert graph.number_of_edges(range(len(hops))) == 2 * graph.number_of_edges()


def test_more_arcs_than_32_bits_count_in_a_quarter_of_their_size(torch):
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 40 * 2**30:
        pytest.skip("needs 40 GiB of host memory")
    graph, hops, size = torus(torch, 4096, 65)
    assert 2 * graph.number_of_edges() > 2**32
    tg.release_memory()
    before = tg.memory_usage().in_use
    verify(graph.to("cuda", memory_limit=size // 4), hops)
    assert tg.memory_usage().peak - before <= size // 4


def test_the_driver_and_the_host_bear_the_limit_out(torch):
    def host_memory():
        with open("/proc/self/statm") as counts:  # noqa: PTH123
            return int(counts.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    graph, hops, size = torus(torch, 1024, 64)
    # The kernels' code and the streams belong to the process, and not to a graph.
    verify(graph.to("cuda", memory_limit=size // 2), hops)
    tg.release_memory()
    torch.cuda.empty_cache()
    free, resident = torch.cuda.mem_get_info()[0], host_memory()
    half = graph.to("cuda", memory_limit=size // 2)
    assert host_memory() - resident < size // 8
    verify(half, hops)
    assert tg.sssp(half, 0, predecessors=True).path_to(1) == [0, 1]
    # The pool has given nothing back, so this is the driver's peak.
    assert 0.9 * size // 2 < free - torch.cuda.mem_get_info()[0] <= size // 2


def test_a_graph_larger_than_free_memory_is_paged(torch):
    graph, hops, size = torus(torch, 1024, 64)
    torch.cuda.empty_cache()
    tg.release_memory()
    ballast = torch.empty(torch.cuda.mem_get_info()[0] - size // 2, dtype=torch.uint8, device=0)
    try:
        assert np.array_equal(tg.bfs(graph, 0, device="cuda").distance, hops)
        moved = graph.to("cuda")
        assert 0.2 < moved.resident_share < 0.5
        verify(moved, hops)
    finally:
        del ballast


def test_ctrl_c_stops_a_paged_call(torch, press_ctrl_c):
    graph, hops, size = torus(torch, 1024, 64)
    half = graph.to("cuda", memory_limit=size // 2)
    press_ctrl_c(0.5)
    with pytest.raises(KeyboardInterrupt):
        tg.pagerank(half, tol=0, max_iter=10**9)
    verify(half, hops)
