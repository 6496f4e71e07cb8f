import numpy as np
import pytest

import trackgraph as tg
from support import placed

Figure = pytest.importorskip("matplotlib.figure").Figure

BAD_MATHS = r"$\nonsense{$"


@pytest.fixture
def ax():
    """Axes that must be named, and must render, by the end of the test."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    made = Figure().subplots()
    yield made
    FigureCanvasAgg(made.figure).draw()
    assert made.get_xlabel()
    assert made.get_ylabel()


@pytest.mark.parametrize("view", ["xy", "rz"])
def test_event(event, view, ax, device):
    tracks = tg.dwalk(event, placed(device, event.scores))
    assert (
        tg.plot_event(event.replace(name=BAD_MATHS), tracks, view=view, max_tracks=20, ax=ax) is ax
    )
    hits, lines = ax.collections
    points = np.c_[event.x, event.y] if view == "xy" else np.c_[event.z, np.hypot(event.x, event.y)]
    assert np.array_equal(hits.get_offsets(), points)
    assert np.array_equal(lines.get_segments()[0], points[tracks.to_list()[0]])
    assert f"20 of {len(tracks)} tracks" in ax.get_title()
    assert ax.get_xlabel().endswith("[mm]")


@pytest.mark.parametrize("view", ["graph", "xy", "rz"])
def test_component(view, ax):
    radius = np.arange(7.0)
    edges, scores = [[0, 1, 1, 3, 5], [1, 2, 3, 4, 6]], [0.9, 0.7, 0.8, 0.01, 0.9]
    event = tg.Event(edges, scores, radius, x=radius, y=radius, z=radius)
    tg.plot_component(event, tg.dwalk(event, score_cut=0.05), 2, score_cut=0.05, view=view, ax=ax)
    kept, dropped, hits = ax.collections
    assert [line[[0, -1], 0].tolist() for line in kept.get_segments()] == [[0, 1], [1, 3]]
    assert [line[[0, -1], 0].tolist() for line in dropped.get_segments()] == [[1, 2]]
    assert len(hits.get_offsets()) == 4
    assert [text.get_text() for text in ax.texts] == ["0.90", "0.70", "0.80"]


def test_efficiency(event, ax):
    report, edges = tg.evaluate(tg.dwalk(event), event), [0, 0.5, 1, 50]
    tg.plot_efficiency(report, "pt", bins=edges, label=BAD_MATHS, ax=ax)
    table, (points, _, (_, bars)) = report.efficiency_by("pt", bins=edges), ax.containers[0]
    assert np.array_equal(points.get_ydata(), table["efficiency"])
    assert np.allclose(np.array(bars.get_segments())[..., 1], np.c_[table["lower"], table["upper"]])
    assert ax.get_xlabel().endswith("[GeV]")
    assert tg.plot_efficiency(report, ax=ax).get_xscale() == "log"


def test_scan(event, ax):
    grid = {"th_min": [0.01, 0.5], "th_add": [0.9, 0.1, 0.5]}
    scan = tg.scan_thresholds(event, grid, progress=False)
    tg.plot_scan(scan, ax=ax)
    assert [line.get_xdata().tolist() for line in ax.lines] == [[0.1, 0.5, 0.9]] * 4
    assert ax.lines[3].get_label() == "fake rate, th_min = 0.5"
    assert np.array_equal(ax.lines[3].get_ydata(), scan["fake_rate"][[4, 5, 3]])


def test_sharing(ax):
    candidates = [[1, 2, 3], [2, 3, 4, 4], [4, 5, 6], [7, 7, 8]]
    kept = tg.resolve_ambiguities(candidates, pvalue=[0.5] * 4)
    tg.plot_sharing(candidates, kept, ax=ax)
    heights = [[bar.get_height() for bar in bars] for bars in ax.containers]
    assert heights == [[1, 1, 1, 0, 1], [3, 0, 0, 0, 0]]


def test_nothing_to_draw(ax):
    event = tg.simulate_event(particles=0)
    tracks = tg.dwalk(event)
    tg.plot_efficiency(tg.evaluate(tracks, event), ax=ax)
    tg.plot_sharing([], tg.resolve_ambiguities([], pvalue=[]), ax=ax)
    assert tg.plot_event(event, tracks, ax=ax).get_title() == "0 hits, 0 tracks"


def test_bad_input(event):
    with pytest.raises(ValueError, match="view is 'yz'"):
        tg.plot_event(event, view="yz")
    with pytest.raises(ValueError, match="the event has no x"):
        tg.plot_event(event.replace(x=None))
    with pytest.raises(ValueError, match="the tracks are not of this event"):
        tg.plot_event(event, [[0, 10**6]])
    with pytest.raises(ValueError, match="hit is -1"):
        tg.plot_component(event, [], -1)


def test_a_label_may_begin_with_an_underscore(event, ax):
    tg.plot_efficiency(tg.evaluate(tg.dwalk(event), event), label="_old", ax=ax)
    assert ax.get_legend().get_texts()[0].get_text().endswith("_old")
