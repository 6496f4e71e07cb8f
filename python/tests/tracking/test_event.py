"""Events, tables, and the ways from results to other libraries."""

import pickle

import numpy as np
import pyarrow as pa
import pytest

import trackgraph as tg
from support import placed


@pytest.mark.parametrize("builder", [tg.dwalk, tg.component_tracks, tg.junction_removal])
def test_builders_take_an_event_in_place_of_arrays(event, builder):
    arrays = event.edge_index, event.scores, event.radius
    assert builder(event).to_list() == builder(*arrays).to_list()
    perfect = event.edge_truth.astype(np.float32)
    expected = builder(event.edge_index, perfect, event.radius, score_cut=0.5)
    assert builder(event, perfect, score_cut=0.5).to_list() == expected.to_list()
    with pytest.raises(ValueError, match="the event has no scores"):
        builder(event.replace(scores=None))
    with pytest.raises(TypeError, match="radius must be an array, unless"):
        builder(event.edge_index, event.scores)


@pytest.mark.parametrize("field", ["scores", "x", "particle_id", "chi2"])
def test_lengths_are_checked(event, field):
    with pytest.raises(ValueError, match=f"{field} has 2 entries, but there are"):
        event.replace(**{field: [1, 2]})


def test_arrays_are_not_copied(event):
    again = event.replace(name="again")
    assert again.edge_index is event.edge_index
    assert again.x is event.x


def test_an_event_pickles_and_tabulates_from_any_device(event, device):
    fields = "edge_index", "scores", "radius", "particle_id"
    moved = event.replace(**{name: placed(device, getattr(event, name)) for name in fields})
    copy = pickle.loads(pickle.dumps(moved))
    for other in (moved, copy):
        assert other.hits.to_arrow() == event.hits.to_arrow()
        assert other.edges.to_arrow() == event.edges.to_arrow()
        assert repr(other) == repr(event)
    assert isinstance(copy.edge_index, np.ndarray)
    assert copy.candidates.to_list() == event.candidates.to_list()


def test_users_text_stays_text_in_html(event):
    text = "<script>alert(1)</script>"
    report = tg.evaluate(tg.dwalk(event), event, variables={text: event.x})
    for shown in (event.replace(name=text), report.particles, tg.Table({"a": [text]})):
        assert "<script>" not in shown._repr_html_()
        assert "&lt;script&gt;" in shown._repr_html_()
    assert "efficiency" in report._repr_html_()


def test_tables_check_their_columns():
    with pytest.raises(ValueError, match="column 'b' has 1 entries, but the first has 2"):
        tg.Table({"a": [1, 2], "b": [1]})
    with pytest.raises(KeyError, match="no column 'c' among"):
        tg.Table({"a": [1]})["c"]
    assert repr(tg.Table({"a": np.arange(100)})).endswith("and 90 more rows")


@pytest.fixture(scope="module")
def tabular_results(event):
    event = event.replace(weight=np.ones(len(event.x)))
    report = tg.evaluate(tg.dwalk(event), event)
    kept = tg.resolve_ambiguities(event.candidates, pvalue=event.pvalue)
    scan = tg.scan_thresholds(event, {"metric": ["length"]}, progress=False)
    binned = report.efficiency_by("eta", bins=2)
    return [report, report.particles, report.tracks, binned, scan, kept, event.hits, event.edges]


@pytest.mark.parametrize("library", ["pandas", "polars", "awkward"])
def test_tables_go_to_other_libraries(tabular_results, library):
    module = pytest.importorskip(library)
    for result in tabular_results:
        converted, expected = getattr(result, f"to_{library}")(), pa.table(result).to_pydict()
        assert isinstance(converted, module.Array if library == "awkward" else module.DataFrame)
        for name, values in expected.items():
            assert [np.asarray(v).tolist() for v in converted[name].to_list()] == values


def test_tracks_go_to_other_libraries():
    awkward, polars = pytest.importorskip("awkward"), pytest.importorskip("polars")
    tracks = tg.dwalk([[0, 1], [1, 2]], [0.9, 0.9], [1, 2, 3], hit_ids=[7, 8, 2**62])
    entries = {"track_id": [0, 0, 0], "hit_id": [7, 8, 2**62]}
    assert tracks.to_pandas().to_dict("list") == entries
    assert tracks.to_polars().equals(polars.DataFrame(entries))
    assert tracks.to_awkward().to_list() == [entries["hit_id"]]
    assert str(awkward.type(tracks.to_awkward())) == "1 * var * int64"


def test_a_new_field_that_is_indexed_by_hit_id_goes_by_it(event):
    event = event.replace(hit_ids=np.arange(len(event.x))[::-1] + 5)
    by_id = event.hits.to_pandas().set_index("hit_id").sort_values("z")
    assert np.array_equal(event.replace(x=by_id.x).x, event.x)
    assert np.array_equal(event.replace(hit_ids=by_id.index, x=by_id.x).x, by_id.x)
    with pytest.raises(ValueError, match="scores is a Series whose index shows that its rows were"):
        event.replace(scores=event.edges.to_pandas().sort_values("score").score)


def test_a_new_pt_reaches_the_particles():
    particles = {"particle_id": [7, 8, 9], "pt": [1000, 2000, 3000], "eta": [0.1, 0.2, 0.3]}
    event = tg.Event(particle_id=[9, 7, 9], pt=[3000, 1000, 3000], particles=particles)
    changed = event.replace(pt=event.pt / 1000).particles
    np.testing.assert_array_equal(changed["pt"], [1, np.nan, 3])
    assert changed["eta"].tolist() == [0.1, 0.2, 0.3]
