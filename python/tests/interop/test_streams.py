"""Calls wait for no other stream, and overwrite nothing that another stream still reads."""

import gc
from concurrent.futures import ThreadPoolExecutor

import pytest

import trackgraph as tg

pytestmark = [pytest.mark.gpu, pytest.mark.hardware]

LONG = 2_000_000_000  # clock cycles, or about a second


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def on_gpu(torch, event):
    return [torch.tensor(a, device="cuda") for a in (event.edge_index, event.scores, event.radius)]


@pytest.mark.parametrize("export", ["mirrored", "dlpack", "interface"])
def test_no_result_is_overwritten_while_another_stream_reads_it(torch, event, export):
    edges, scores, radius = on_gpu(torch, event)
    radii = radius, -radius  # These give other tracks in blocks of the same sizes.

    def hits(turn):
        tracks = tg.dwalk(edges, scores, radii[turn % 2])
        if export == "mirrored":
            return tracks.hits
        return (torch.from_dlpack if export == "dlpack" else torch.as_tensor)(tracks._hits)

    expected = [hits(turn).clone() for turn in range(2)]
    assert not torch.equal(*expected)
    copies = [torch.empty_like(expected[turn % 2]) for turn in range(40)]
    readers = [torch.cuda.Stream() for _ in range(3)]
    torch.cuda.synchronize()
    for turn, copy in enumerate(copies):
        result = hits(turn)
        # We are never told of the reader's stream, and the result is dropped before it is read.
        with torch.cuda.stream(readers[turn % 3]):
            torch.cuda._sleep(LONG // 100)
            copy.copy_(result)
        del result
        tg.dwalk(edges, scores, radii[1 - turn % 2])
    torch.cuda.synchronize()
    assert [turn for turn, c in enumerate(copies) if not torch.equal(c, expected[turn % 2])] == []


@pytest.mark.alone
@pytest.mark.parametrize("particles", [300, 30_000])
def test_calls_end_while_another_stream_is_still_busy(torch, particles):
    tensors = on_gpu(torch, tg.simulate_event(particles=particles))

    def step():
        tracks = tg.dwalk(*tensors)
        return tracks.select(tracks.offsets.diff() > 4).labels.max().item()

    busy, expected = torch.cuda.Stream(), step()
    with torch.cuda.stream(busy):
        torch.cuda._sleep(LONG)
    assert [step() for _ in range(10)] == [expected] * 10
    assert not busy.query()
    busy.synchronize()


def test_a_loop_that_reads_its_results_stops_allocating(torch, event):
    tensors = on_gpu(torch, event)
    gc.collect()
    before = tg.memory_usage().allocations
    for _ in range(300):
        tg.dwalk(*tensors).labels.sum().item()
    assert tg.memory_usage().allocations - before < 30


def test_a_queued_change_to_a_result_comes_before_the_next_call(torch, event):
    tracks = tg.dwalk(*on_gpu(torch, event))
    pvalue = [1.0] * len(tracks)
    tg.resolve_ambiguities(tracks, pvalue=pvalue)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(LONG // 10)
        tracks.offsets.add_(1)
        with pytest.raises(ValueError, match=r"offsets\[0\] is 1"):
            tg.resolve_ambiguities(tracks, pvalue=pvalue)


def test_a_result_may_be_dropped_while_a_graph_is_captured(torch, event):
    tensors = on_gpu(torch, event)
    labels, graph = tg.dwalk(*tensors).labels, torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        del labels
        doubled = 2 * tensors[2]
    graph.replay()
    assert torch.equal(doubled, 2 * tensors[2])


def test_threads_that_share_the_gpu_get_their_own_answers(torch):
    events = [tg.simulate_event(particles=9000, false_edges=0.6, seed=seed) for seed in range(8)]

    def labels(event):
        with torch.cuda.stream(torch.cuda.Stream()):
            tensors = on_gpu(torch, event)
            return torch.stack([tg.dwalk(*tensors).labels for _ in range(30)]).cpu().numpy()

    with ThreadPoolExecutor(8) as pool:
        for event, found in zip(events, pool.map(labels, events), strict=True):
            assert (found == tg.dwalk(event, device="cpu").labels).all()
