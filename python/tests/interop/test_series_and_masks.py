"""A Series goes by its index where that holds ids, and booleans are never taken for ids."""

import numpy as np
import pandas as pd
import pytest

import trackgraph as tg
from support import host, placed

PATH = [0, 1, 2, 3], [1, 2, 3, 4]


@pytest.mark.parametrize("renumber", [False, True])
def test_sources_may_be_a_mask(device, renumber):
    graph = tg.Graph.from_edges(*PATH, directed=False, renumber=renumber).to(device)
    mask = np.array([False, False, True, False, True])
    for given in (placed(device, mask), mask.tolist(), mask.astype(object), pd.Series(mask)):
        for search in (tg.bfs, tg.sssp):
            assert host(search(graph, sources=given).distance).tolist() == [2, 1, 0, 1, 0]
        estimate, expected = (tg.betweenness(graph, sources=s).centrality for s in (given, [2, 4]))
        assert np.array_equal(host(estimate), host(expected))
    with pytest.raises(ValueError, match="sources is a mask of 4 entries, but there are 5"):
        tg.bfs(graph, sources=mask[1:])


@pytest.mark.parametrize("renumber", [False, True])
@pytest.mark.parametrize("method", ["positions", "degrees", "number_of_edges"])
def test_booleans_are_not_ids(renumber, method):
    graph = tg.Graph.from_edges(*PATH, renumber=renumber)
    with pytest.raises(TypeError, match="not booleans"):
        getattr(graph, method)(np.array([True, False, True, True, True]))


def test_a_mask_of_vertices_goes_by_its_index():
    graph = tg.Graph.from_edges(list("abcd"), list("bcde"))
    hops = tg.bfs(graph, "a").to_pandas().sort_values("distance", ascending=False)
    is_near = hops.set_index("vertex").distance < 2
    assert graph.subgraph(is_near).vertex_ids.tolist() == ["a", "b"]
    assert graph.subgraph(is_near.drop("a")).vertex_ids.tolist() == ["b"]
    assert tg.bfs(graph, sources=is_near).distance.tolist() == [0, 0, 1, 2, 3]
    with pytest.raises(ValueError, match=r"vertices.index\[0\] is 4, which is not a vertex"):
        graph.subgraph(hops.distance < 2)


def test_a_reordered_mask_of_edges_or_tracks_is_refused():
    graph, tracks = tg.Graph.from_edges(*PATH), tg.Tracks.from_offsets(range(5), range(4))
    mask = pd.Series([True, False, False, False], index=[3, 0, 1, 2])
    for call in (graph.masked, tracks.select):
        with pytest.raises(ValueError, match=r"mask.sort_index\(\)"):
            call(mask)
    assert tracks.select(mask.sort_index()).to_list() == [[3]]
    assert tracks.select(mask.set_axis([2, 4, 5, 9])).to_list() == [[0]]
    assert graph.masked(mask, edges=PATH).edges()["source"].tolist() == [0]


def test_values_of_hits_go_by_an_index_of_hit_ids(event):
    event = event.replace(hit_ids=3 * np.arange(len(event.radius)) + 1000)
    index, tracks = pd.Index(event.hit_ids, name="hit_id"), tg.dwalk(event)

    def by_id(arrays):
        return {name: pd.Series(values, index).iloc[::-1] for name, values in arrays.items()}

    hits = {"x": event.x, "resolution_along": event.radius / 100, "endcap": abs(event.z) > 300}
    fits = [tg.fit_tracks(tracks, event, **given).chi2 for given in (hits, by_id(hits))]
    np.testing.assert_array_equal(*fits)
    hits = {"radius": event.radius, "module": event.radius.astype(int) // 200}
    np.testing.assert_array_equal(*(tg.true_edges(event, **given) for given in (hits, by_id(hits))))


def test_points_may_be_a_column_of_lists():
    column = pd.Series([np.array([0.0, 0]), np.array([0.0, 3]), np.array([1.0, 3])])
    assert tg.radius_graph(column, 2).tolist() == [[1], [2]]


def test_communities_may_be_arrays_of_ids():
    graph = tg.Graph.from_edges(["a", "c"], ["b", "d"], directed=False)
    table = tg.connected_components(graph).to_pandas()
    groups = [members for _, members in table.groupby(table.columns[1]).vertex]
    assert tg.modularity(graph, groups) == tg.modularity(graph, list(map(np.array, groups))) == 0.5


def test_reordered_values_of_tracks_and_particles_are_refused(event):
    tracks = event.candidates
    fit = tg.fit_tracks(tracks, event).to_pandas().assign(hits=tracks.to_list()).sort_values("chi2")
    with pytest.raises(ValueError, match=r"chi2 is a Series .* reordered"):
        tg.resolve_ambiguities(tracks, chi2=fit.chi2, ndf=fit.ndf)
    with pytest.raises(ValueError, match=r"pt is a Series .* reordered"):
        tg.evaluate(tracks, event, track_variables={"pt": fit.pt})
    with pytest.raises(ValueError, match=r"particles is a Series .* reordered"):
        tg.evaluate(tracks, event, particles=event.particles.to_pandas().sort_values("pt").pt > 1)
    together = tg.resolve_ambiguities(fit.hits, chi2=fit.chi2, ndf=fit.ndf)
    plain = tg.resolve_ambiguities(list(fit.hits), chi2=fit.chi2.to_numpy(), ndf=fit.ndf.to_numpy())
    assert together.accepted.tolist() == plain.accepted.tolist()


def test_every_argument_for_hits_refuses_a_sorted_frame(event):
    tracks, hits = tg.dwalk(event), event.hits.to_pandas().sort_values("pt")
    edges, truth = event.edges.to_pandas().sort_values("score"), tg.true_edges(event)
    for name, call in {
        "target": lambda: tg.evaluate(tracks, event, target=hits.pt > 1),
        "particle_id": lambda: tg.evaluate(tracks, hits.particle_id),
        "speed": lambda: tg.evaluate(tracks, event, variables={"speed": hits.pt}),
        "radius": lambda: tg.dwalk(event.edge_index, event.scores, hits.radius),
        "scores": lambda: tg.dwalk_batch([(event.edge_index, edges.score, event.radius)]),
        "x": lambda: tg.fit_tracks(tracks, x=hits.x, y=hits.y, z=hits.z, field=2),
        "module": lambda: tg.true_edges(event, module=hits.layer),
        "pt": lambda: tg.Event(event.edge_index, radius=event.radius, pt=hits.pt),
        "eta": lambda: event.replace(eta=hits.eta),
        "layer": lambda: event.replace(columns={"layer": hits.layer}),
        "^scores": lambda: tg.scan_edges(event.edge_index, truth, edges.score),
    }.items():
        with pytest.raises(ValueError, match=rf"{name} is a Series .* reordered"):
            call()
    # Columns of one frame agree with each other, and so do those of a frame that was filtered.
    together = tg.dwalk((edges.source, edges.target), edges.score, event.radius)
    assert tg.evaluate(together, event).efficiency > 0.9
    with pytest.raises(ValueError, match="another index"):
        tg.dwalk((edges.source, edges.target), edges.score.sort_index(), event.radius)
    assert tg.Event(x=hits.x, y=hits.y).y.tolist() == hits.y.tolist()
    strong = event.edges.to_pandas().query("score > 0.5")
    kept = tg.dwalk(strong[["source", "target"]].to_numpy().T, strong.score, event.radius)
    assert kept.to_list() == tg.dwalk(event, score_cut=0.5).to_list()
    stacked = pd.concat([pd.Series([True, False]), pd.Series([False, True])])
    assert tg.Tracks.from_offsets(range(5), range(4)).select(stacked).to_list() == [[0], [3]]


def test_a_named_index_is_matched_by_its_labels(event):
    event = event.replace(hit_ids=np.arange(len(event.x)) + 1)
    hits, tracks = event.hits.to_pandas().set_index("hit_id").sort_values("pt"), tg.dwalk(event)
    assert tg.dwalk(event, radius=hits.radius).to_list() == tracks.to_list()
    arrays = event.edge_index, event.scores
    assert tg.dwalk(*arrays, hits.radius, hit_ids=event.hit_ids).to_list() == tracks.to_list()
    fit = tg.fit_tracks(tracks, x=hits.x, y=hits.y, z=hits.z, field=2)
    np.testing.assert_array_equal(fit.pt, tg.fit_tracks(tracks, event).pt)
    fast = event.particles.to_pandas().set_index("particle_id").pt.sort_values() > 1
    expected = tg.evaluate(tracks, event, particles=event.particles["pt"] > 1).counts
    assert tg.evaluate(tracks, event, particles=fast).counts == expected
    with pytest.raises(ValueError, match="several entries for the id"):
        tg.dwalk(event, radius=pd.concat([hits.radius, hits.radius[:1]]))
    with pytest.raises(ValueError, match=r"particle_id is a Series .* reordered"):
        tg.evaluate(tg.dwalk(*arrays, event.radius), hits.particle_id)


@pytest.mark.filterwarnings("error")
def test_a_series_whose_index_cannot_be_of_ids_goes_by_position_unless_it_was_reordered():
    graph = tg.Graph.from_edges(["a", "c"], ["b", "d"], directed=False)
    filtered = pd.Series([1.0, 1.0, 0.0, 0.0], index=[2, 3, 5, 8])
    for use in (
        lambda values: tg.pagerank(graph, personalization=values).rank.round(3).tolist(),
        lambda values: tg.modularity(graph, values),
        lambda values: graph.subgraph(values > 0).vertex_ids.tolist(),
    ):
        assert use(filtered) == use(filtered.to_numpy())
        for other in (filtered[::-1], filtered.rename_axis("account")):
            with pytest.raises(ValueError, match=r"index\[0\] is \d, which is not a vertex"):
                use(other)


def test_a_series_of_the_first_few_ids_goes_by_its_labels():
    graph, chosen = tg.Graph.from_edges(*PATH), {0: 1.0, 1: 3.0}
    found, expected = (tg.pagerank(graph, personalization=p) for p in (pd.Series(chosen), chosen))
    assert np.array_equal(found.rank, expected.rank)


@pytest.mark.parametrize("ids", [[10, 20, 30, 40], ["a", "b", "c", "d"]])
def test_earlier_ranks_go_by_their_ids(device, ids):
    old, new = (tg.Graph.from_edges(own[:2], own[1:3], renumber=True) for own in (ids, ids[1:]))
    ranks = tg.pagerank(old.to(device))
    start = tg.pagerank(new.to(device), start=ranks, tol=0, max_iter=0).rank
    expected = np.array([ranks[ids[1]], ranks[ids[2]], 1 / 3])
    assert np.allclose(host(start), expected / expected.sum())
