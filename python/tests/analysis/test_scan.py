import itertools

import numpy as np
import pytest

import trackgraph as tg
from trackgraph._bridge import engine


def test_each_row_is_one_evaluation(event, device):
    grid = {"th_min": np.array([0.01, 0.5]), "th_add": (0.05, 0.9), "min_hits": 4}
    truth = {"target": event.pt > 0.5, "matching": "atlas"}
    scan = tg.scan_thresholds(event, grid, **truth, device=device, progress=False)
    points = itertools.product(grid["th_min"], grid["th_add"])
    for row, (th_min, th_add) in zip(scan.to_arrow().to_pylist(), points, strict=True):
        tracks = tg.dwalk(event, th_min=th_min, th_add=th_add, min_hits=4, device="cpu")
        report = tg.evaluate(tracks, event, **truth)
        assert (row["th_min"], row["th_add"], row["tracks"]) == (th_min, th_add, len(tracks))
        assert (row["efficiency"], row["fake_rate"]) == (report.efficiency, report.fake_rate)
    assert len(set(scan["tracks"])) > 1


@pytest.mark.gpu
def test_the_graph_is_uploaded_once(event, monkeypatch):
    call, graphs = engine.junction_removal, []

    def spy(device, event, options):
        arrays = (event[name] for name in ("source", "target", "scores", "radius"))
        graphs.append(tuple(view.address for view in arrays))  # NumPy has no address.
        return call(device, event=event, options=options)

    monkeypatch.setattr(engine, "junction_removal", spy)
    grid = {"score_cut": [None, 0.2, 0.8]}
    tg.scan_thresholds(event, grid, builder=tg.junction_removal, device="cuda", progress=False)
    assert (len(graphs), len(set(graphs))) == (3, 1)


def test_progress_bar(event, capsys):
    pytest.importorskip("tqdm")
    tg.scan_thresholds(event, {"th_add": [0.5, 0.6]}, progress=False)
    assert capsys.readouterr().err == ""
    tg.scan_thresholds(event, {"th_add": [0.5, 0.6]})
    assert "2/2" in capsys.readouterr().err


def test_bad_input(event):
    with pytest.raises(ValueError, match=r"grid\['th_add'\] has no values"):
        tg.scan_thresholds(event, {"th_add": []})
    with pytest.raises(TypeError, match="thAdd"):
        tg.scan_thresholds(event, {"thAdd": [0.5]})
    with pytest.raises(ValueError, match="no particle_id"):
        tg.scan_thresholds(event.replace(particle_id=None), {"th_add": [0.5]})


def test_a_builder_of_ones_own_need_not_take_a_device(event, device):
    def builder(edge_index, scores, radius, th_add):
        return tg.dwalk(edge_index, scores, radius, th_add=th_add)

    grid, options = {"th_add": [0.3, 0.99]}, {"device": device, "progress": False}
    own = tg.scan_thresholds(event, grid, builder=builder, **options)
    assert own.to_pandas().equals(tg.scan_thresholds(event, grid, **options).to_pandas())


def test_one_builder_of_ones_own_serves_scans_and_batches(event, device):
    def builder(event, th_add):
        return tg.dwalk(event, th_add=th_add)

    scan = tg.scan_thresholds(event, {"th_add": [0.3]}, builder=builder, device=device)
    (tracks,) = tg.build_batch([event], builder, th_add=0.3)
    assert scan["efficiency"].tolist() == [tg.evaluate(tracks, event).efficiency]
