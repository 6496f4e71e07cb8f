"""Results are the caller's kind of array."""

import inspect
import operator
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import trackgraph as tg
from interop.libraries import Library, library  # noqa: F401
from support import holdings, placed

FIELDS = ("edge_index", "scores", "radius", "x", "y", "z", "particle_id", "pt")


def moved(event, make):
    fields = {name: make(getattr(event, name)) for name in FIELDS}
    return tg.Event(**fields, hit_ids=make(np.arange(len(event.x), dtype="i4") + 5), field=2.0)


def result_arrays(event, make):
    """Return every kind of array that the package gives, by a name."""
    points = make(np.column_stack([event.x, event.y, event.z]))
    lists = event.candidates
    candidates = tg.Tracks.from_offsets(make(lists.offsets), make(lists.hits))
    kept = tg.resolve_ambiguities(candidates, pvalue=make(event.pvalue))
    graph = tg.Graph.from_edges(*map(make, (*event.edge_index, event.scores)), directed=False)
    module_map, module = tg.ModuleMap.learn([event], progress=False), make(event.module)
    event = moved(event, make)
    tracks, truth = tg.dwalk(event), tg.true_edges(event)
    fit, paths = tg.fit_tracks(tracks, event), tg.sssp(graph, 0, predecessors=True)
    triple = event.edge_index, event.scores, event.radius
    return {
        **{name: getattr(tracks, name) for name in ("offsets", "hits", "hit_ids", "labels")},
        **{name: getattr(fit, name) for name in ("pt", "eta", "chi2", "ndf", "valid")},
        **dict(zip(("source", "target", "weight"), graph.edge_arrays(), strict=True)),
        "one track": tracks[3],
        "first track": next(iter(tracks)),
        "no tracks": tg.dwalk(event, min_hits=1000).hits,
        "selected": tracks.select(fit.chi2 < 10 * fit.ndf).hits,
        "walked": tg.walkthrough(event).labels,
        "batch": tg.dwalk_batch([event, event])[1].hits,
        "lazy batch": tg.build_batch(iter([event]), tg.junction_removal)[0].hits,
        "own builder": tg.build_batch([event], lambda e: tg.dwalk(e).labels >= 0)[0],
        "replaced": tg.dwalk(event.replace(scores=triple[1] ** 2)).offsets[:1],
        "accepted": kept.accepted,
        "mask": kept.mask,
        "survivors": kept.tracks.hits,
        "near": tg.radius_graph(points, 20.0),
        "none near": tg.radius_graph(points[:1], 1.0),
        "nearest": tg.knn_graph(points, 2),
        "clusters": tg.dbscan(points, 40.0).labels,
        "condensed": tg.condense(points, np.linspace(0, 1, len(points)), 40.0).labels,
        "mapped": tg.module_map_graph(module_map, event, module=module),
        "truth": truth,
        "is true": tg.label_edges(truth, truth),
        "distance": paths.distance,
        "predecessor": paths.predecessor,
        "components": tg.connected_components(graph.masked(graph.edge_arrays()[2] > 0.5)).labels,
        "rank": tg.pagerank(graph).rank,
        "core": tg.core_numbers(graph.subgraph(range(500))).core,
        "clustering": tg.triangles(graph).clustering,
        "groups": tg.leiden(graph).labels,
        "degrees": graph.degrees(),
    }


def test_every_result_array_is_of_the_inputs_library(library, event):  # noqa: F811
    expected, before = result_arrays(event, np.asarray), holdings()
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        found = result_arrays(event, library.make)
    assert [name for name, array in found.items() if not library.owns(array)] == []
    for name, array in found.items():
        values = tg.to_numpy(array)
        assert (values.dtype, values.shape) == (expected[name].dtype, expected[name].shape), name
        np.testing.assert_allclose(values, expected[name], rtol=2e-3, atol=1e-3, err_msg=name)
    del found, array, values
    assert holdings() == before or library.name == "jax"  # JAX frees its buffers later.


def test_no_conversion_copies(library):  # noqa: F811
    event = moved(tg.simulate_event(particles=1000), library.make)
    tracks = tg.dwalk(event)
    for own, given in (tracks._labels, tracks.labels), (tracks._hits, tracks.hits):
        address = own.ctypes.data if isinstance(own, np.ndarray) else own._address
        assert library.address(given) == address


def test_large_ids_keep_all_their_bits(library):  # noqa: F811
    ids = np.int64([2**40 + 1, 2**40 + 2, 2**40 + 3])
    tracks = tg.dwalk(library.make(np.int32([[0, 1], [1, 2]])), [1, 1], [1, 2, 3], hit_ids=ids)
    assert library.owns(tracks.hit_ids)
    assert tg.to_numpy(tracks.hit_ids).tolist() == ids.tolist()


def test_pickles_hold_numpy_arrays(library, event):  # noqa: F811
    event = moved(event, library.make)
    tracks, graph = tg.dwalk(event), tg.Graph.from_edges(*event.edge_index)
    results = event, tracks, tg.fit_tracks(tracks, event), graph, tg.bfs(graph, 0)
    stored = pickle.dumps((*results, tg.resolve_ambiguities(tracks, pvalue=[1] * len(tracks))))
    assert library.name.encode() not in stored
    event, tracks, fit, graph, paths, kept = pickle.loads(stored)
    arrays = tg.dwalk(event).hits, tracks.hits, fit.ndf, graph.degrees(), paths.distance, kept.mask
    assert {type(array) for array in arrays} == {np.ndarray}


def test_tables_and_ids_stay_numpy(library):  # noqa: F811
    graph = tg.Graph.from_edges(*map(library.make, np.int32([[0, 1], [1, 2]])))
    groups = tg.connected_components(graph)
    arrays = graph.vertex_ids, graph.edges()["source"], groups.sizes, groups.largest()
    assert {type(array) for array in arrays} == {np.ndarray}


def test_the_first_array_on_the_results_device_decides(library):  # noqa: F811
    edges, scores, radius = np.int32([[0, 1], [1, 2]]), np.ones(2, "f4"), np.float32([1, 2, 3])
    make, owns, on_gpu = library.make, library.owns, library.device != "cpu"
    assert owns(tg.dwalk(make(edges), scores, radius).hits)
    assert owns(tg.dwalk(radius=radius, scores=scores, edge_index=make(edges)).hits)
    assert owns(tg.dwalk(tuple(map(make, edges)), scores, radius).hits)
    assert owns(tg.dwalk(edges, make(scores), radius).hits) == on_gpu
    assert owns(tg.dwalk(make(edges), scores, radius, device="cpu").hits)
    mixed = tg.dwalk_batch([(edges, scores, radius), (make(edges), scores, radius)] * 10)
    assert [owns(tracks.hits) for tracks in mixed] == [False, True] * 10

    event = tg.Event(make(edges), scores, radius)
    assert owns(tg.dwalk(event.replace(hit_ids=[7, 8, 9])).hits)
    assert not owns(tg.dwalk(event.replace(edge_index=edges)).hits)
    assert owns(tg.dwalk(tg.Event(edges, scores, radius).replace(edge_index=make(edges))).hits)
    table = {"source": make(edges[0]), "target": make(edges[1])}
    assert owns(tg.Graph.from_table(table).reverse().degrees())
    with ThreadPoolExecutor(1) as pool:
        assert owns(pool.submit(tg.dwalk, event).result().hits)


@pytest.mark.gpu
def test_other_input_on_a_gpu_and_moved_graphs_give_gpu_arrays():
    make = Library("torch", "cpu").make
    ends = np.int32([[0, 1], [1, 2]])
    assert type(tg.dwalk(make(ends), placed("cuda", [1, 1]), [1, 2, 3]).hits) is tg.GpuArray
    graph = tg.Graph.from_edges(*make(ends)).to("cuda")
    assert type(graph.degrees()) is tg.GpuArray
    assert type(graph.to("cpu").degrees()) is type(make(ends))


def test_to_numpy_keeps_any_shape_and_layout(library):  # noqa: F811
    values = np.arange(24, dtype="f4").reshape(2, 3, 4)
    for pick in (lambda a: a, lambda a: a[1].T, lambda a: a[:, 1:, ::2], lambda a: a[:0]):
        found = tg.to_numpy(pick(library.make(values)))
        assert type(found) is np.ndarray
        np.testing.assert_array_equal(found, pick(values), strict=True)


def test_to_numpy_takes_host_arrays_as_they_are():
    values = np.arange(3)
    assert tg.to_numpy(values) is values
    assert tg.to_numpy([[1, 2]]).shape == (1, 2)
    with pytest.raises(TypeError, match="array must be an array, not NoneType"):
        tg.to_numpy(None)


@pytest.mark.gpu
def test_to_numpy_follows_the_strides_of_any_gpu_array():
    values = np.arange(24, dtype="i4").reshape(4, 6)
    whole = placed("cuda", values)
    for view in (values, values.T, values[::-1, 1::2], values[2, 3:4].reshape(()), values[:0]):
        first = whole.__cuda_array_interface__["data"][0] + view.ctypes.data - values.ctypes.data
        layout = {"shape": view.shape, "strides": view.strides, "data": (first, False)}
        interface = {"__cuda_array_interface__": whole.__cuda_array_interface__ | layout}
        np.testing.assert_array_equal(tg.to_numpy(type("View", (), interface)()), view, strict=True)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["lt", "eq", "ne", "mul", "truediv", "and_", "pow", "iadd"])
def test_an_operator_on_a_gpu_array_says_how_to_convert_it(name):
    degrees = tg.Graph.from_edges([0], [1]).to("cuda").degrees()
    for operands in (degrees, 2), (2, degrees), (degrees, degrees):
        with pytest.raises(TypeError, match=r"torch\.as_tensor.*cupy\.asarray"):
            getattr(operator, name)(*operands)
    with pytest.raises(TypeError, match=r"torch\.as_tensor"):
        operator.invert(degrees)


def test_public_functions_pickle_by_their_public_names():
    functions = [f for f in (getattr(tg, name) for name in tg.__all__) if inspect.isfunction(f)]
    assert pickle.loads(pickle.dumps(functions)) == functions
