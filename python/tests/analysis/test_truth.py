"""What counts as noise, and what is known of a particle."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import trackgraph as tg
from support import host, placed, saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

RADIUS = [30.0, 70.0, 110.0] * 3
FIRST, SECOND = [[0, 1], [1, 2]], [[3, 4], [4, 5]]
LARGE = 2**63 + 1


def test_the_particle_id_minus_one_is_noise(device):
    particle_id = placed(device, [5, 5, 5, 6, 6, 6, -1, -1, -1])
    report = tg.evaluate([[0, 1, 2], [6, 7, 8]], particle_id)
    assert (report.efficiency, report.fake_rate) == (0.5, 0.5)
    assert host(tg.true_edges(particle_id, RADIUS)).T.tolist() == FIRST + SECOND
    event = tg.Event(particle_id=particle_id)
    assert (event.noise, event.particles["particle_id"].tolist()) == (-1, [5, 6])
    assert tg.evaluate([[0, 1, 2]], event, counting="acts").efficiency == 0.5


def test_zero_beside_minus_one_needs_noise(device):
    event = tg.Event(radius=RADIUS, particle_id=placed(device, [5, 5, 5, 0, 0, 0, -1, -1, -1]))
    for call in (
        lambda: tg.evaluate([[0, 1, 2]], event),
        lambda: tg.true_edges(event),
        lambda: event.particles,
    ):
        with pytest.raises(ValueError, match=r"both 0 and -1.*noise=-1 .* noise=0"):
            call()
    assert "hits: 9" in repr(event)
    for noise, efficiency, edges in ((0, 1, FIRST), (-1, 0.5, FIRST + SECOND)):
        assert tg.evaluate([[0, 1, 2]], event, noise=noise).efficiency == efficiency
        assert host(tg.true_edges(event.replace(noise=noise))).T.tolist() == edges


@pytest.mark.parametrize(
    "column",
    [
        [5, 5, 5] + [None] * 6,
        np.array([5, 5, 5] + [np.nan] * 6),
        pd.Series([5, 5, 5] + [None] * 6, dtype="Int64"),
        pa.array([5, 5, 5] + [None] * 6, pa.uint32()),
        pa.array([LARGE] * 3 + [None] * 6, pa.uint64()),
    ],
    ids=["list", "floats", "nullable", "uint32", "uint64"],
)
def test_a_null_particle_id_is_noise(column):
    assert tg.evaluate([[0, 1, 2]], column).efficiency == 1
    assert tg.true_edges(column, RADIUS).T.tolist() == FIRST
    table = {"r": RADIUS, "particle_id": column, "pt": pa.array([2.0] * 3 + [None] * 6)}
    event = tg.read_event(table)
    assert tg.true_edges(event).T.tolist() == FIRST
    assert event.pt.tolist() == [2] * 3 + [0] * 6
    assert event.particles["particle_id"].tolist() in ([5], [LARGE])


@pytest.mark.parametrize("missing", ["", "NA", "nan", "NULL"])
def test_an_empty_particle_id_in_text_is_noise(missing):
    text = f"r,particle_id,pt\n30,5,1.5\n50,{missing},{missing}\n70,5,1.5\n"
    event = tg.read_event(saved("hits.csv", text))
    assert (tg.true_edges(event).T.tolist(), event.pt.tolist()) == ([[0, 2]], [1.5, 0, 1.5])


def test_a_reader_can_be_told_which_id_is_noise():
    table = {"event": [1] * 9, "r": RADIUS, "particle_id": [5, 5, 5, 0, 0, 0, -1, None, -1]}
    assert tg.true_edges(tg.read_event(table, noise=0)).T.tolist() == FIRST
    assert tg.true_edges(tg.read_events(table, noise=-1)[0]).T.tolist() == FIRST + SECOND


def test_a_null_in_a_column_of_large_integers_that_is_not_needed_is_no_obstacle():
    surfaces = pa.array([None, LARGE, LARGE + 1], pa.uint64())
    event = tg.read_event({"r": RADIUS[:3], "geometry_id": surfaces})
    assert event.hits.to_arrow()["geometry_id"].to_pylist() == surfaces.to_pylist()


@pytest.mark.parametrize(
    ("phi", "mean"),
    [
        ([3.10, 3.13, -3.13, -3.12], 3.1365926),
        ([6.27, 6.28, 0.01, 0.02], 0.0034073),
        ([178.0, 179.0, -179.0, -176.0], -179.5),
        ([0.1, 0.2, 0.3, 0.4], 0.25),
    ],
)
def test_a_particle_gets_the_circular_mean_of_its_hits_phi(device, phi, mean):
    report = tg.evaluate([[0, 1, 2, 3]], placed(device, [7] * 4), variables={"phi": phi})
    assert report.particles["phi"] == pytest.approx([mean], abs=1e-6)


def test_a_particle_has_its_own_phi_where_the_event_knows_it(event):
    found = tg.evaluate(tg.dwalk(event), event).particles
    own = dict(zip(event.particles["particle_id"], event.particles["phi"], strict=True))
    assert found["phi"].tolist() == [own[particle] for particle in found["particle_id"]]


def test_pt_that_cannot_be_in_gev_needs_its_unit():
    mev = np.repeat([450.0, 820.0, 2300.0], 3)
    hits = {"r": RADIUS, "particle_id": np.repeat([1, 2, 3], 3), "pt": mev}
    with pytest.raises(ValueError, match=r"median pT is 820.*pt_unit='MeV'"):
        tg.read_event(hits)
    assert tg.read_event(hits, pt_unit="MeV").pt == pytest.approx(mev / 1000)
    assert tg.read_event(hits, pt_unit="GeV").pt == pytest.approx(mev)
    assert tg.read_event(hits | {"pt": mev / 10}).pt == pytest.approx(mev / 10)
