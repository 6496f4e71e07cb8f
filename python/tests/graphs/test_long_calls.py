import numpy as np
import pytest

import trackgraph as tg


@pytest.mark.large
@pytest.mark.parametrize("name", ["betweenness", "label_propagation"])
def test_ctrl_c_stops_an_endless_call(device, press_ctrl_c, name):
    # The two ends of a lone edge swap their labels for ever.
    ends = np.c_[np.random.default_rng(0).integers(2, 200_000, (2, 1_000_000)), [0, 1]]
    graph = tg.Graph.from_edges(*ends, directed=False).to(device)
    options = {"max_iter": 10**12} if name == "label_propagation" else {}
    press_ctrl_c(lambda: getattr(tg, name)(graph, **options))
    assert tg.connected_components(graph)[1] == 0
