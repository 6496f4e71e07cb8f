"""torch.compile treats the package as opaque."""

import pytest

from support import run_python

STEP = """
import warnings
import {first}
tg = __import__("trackgraph")
import torch

graphs = []

def backend(graph, _inputs):
    graphs.append([node.name for node in graph.graph.nodes if node.op.startswith("call")])
    return graph.forward

def labels_of(*arrays):
    return tg.dwalk(tg.Event(*arrays)).labels

def step(edge_index, scores, radius):
    labels = labels_of(edge_index, scores.sqrt(), radius)
    is_true = tg.label_edges(edge_index, edge_index[:, ::2])
    return torch.cat([labels, is_true]).cos()

warnings.simplefilter("error", UserWarning)
compiled = torch.compile(step, backend=backend, dynamic=True)
for particles in range(20, 32):
    event = tg.simulate_event(particles=particles)
    arrays = event.edge_index, event.scores, event.radius
    tensors = [torch.tensor(array, device="{device}") for array in arrays]
    assert torch.equal(compiled(*tensors), step(*tensors))
    torch.compiler.set_stance("fail_on_recompile")
print([name for graph in graphs for name in graph if name in ("sqrt", "cos")])

with warnings.catch_warnings(record=True) as caught:
    tg.resolve_ambiguities([[1, 2, 3]] * 3, pvalue=[1, 1, 1], max_iterations=1)
print(caught[0].filename)
"""


@pytest.mark.parametrize(
    ("first", "side"),
    [
        ("torch._dynamo", "cpu"),
        ("trackgraph", "cpu"),
        pytest.param("trackgraph", "cuda", marks=[pytest.mark.gpu, pytest.mark.hardware]),
    ],
)
def test_a_step_is_compiled_once_on_both_sides_of_our_calls(first, side):
    pytest.importorskip("torch")
    printed = run_python(STEP.format(first=first, device=side))
    assert printed.splitlines() == ["['sqrt', 'cos']", "<string>"]
