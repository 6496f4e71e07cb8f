"""Draw the README's picture."""

from pathlib import Path

import matplotlib.pyplot as plt

import trackgraph as tg

event = tg.simulate_event(particles=2000, seed=1)
tracks = tg.dwalk(event)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
tg.plot_event(event, tracks, max_tracks=80, ax=left)
for build in (tg.dwalk, tg.component_tracks):
    tg.plot_efficiency(tg.evaluate(build(event), event), "pt", label=build.__name__, ax=right)
figure.savefig(Path(__file__).parent.parent / "docs/tracks.png", dpi=80)
