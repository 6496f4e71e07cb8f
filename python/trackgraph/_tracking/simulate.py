"""Simulated events."""

from __future__ import annotations

from trackgraph._bridge import checks, frame
from trackgraph._tracking.event import Event
from trackgraph._tracking.tracks import Tracks


def simulate_event(
    *,
    particles: int = 9_500,
    noise: float = 0.2,
    false_edges: float = 0.12,
    candidates: float = 3.0,
    seed: int = 0,
) -> Event:
    """Simulate helices through barrel and end-cap layers in a 2 T field.

    No classifier or fit is run: the scores and fit qualities are synthetic. The defaults give
    about 110,000 hits, like an LHC collision at pile-up 200 scored by a well-trained classifier.

    Parameters
    ----------
    particles : int
        The number of charged particles, at most a million.
    noise : float
        Noise hits for each particle hit.
    false_edges : float
        False edges for each true one. 0.6 resembles a classifier trained for efficiency.
    candidates : float
        The mean number of overlapping track candidates for each particle.
    seed : int
        The same arguments give the same event within one release.

    Examples
    --------
    >>> event = tg.simulate_event(particles=100, seed=1)
    >>> tracks = tg.dwalk(event)
    >>> 80 < len(tracks) < 150
    True
    """
    columns, _ = frame.call(
        "Simulate",
        "cpu",
        [],
        16,
        checks.integer("seed", seed),
        checks.integer("particles", particles),
        checks.real("noise", noise),
        checks.real("false_edges", false_edges),
        checks.real("candidates", candidates),
    )
    x, y, z, radius, layer, particle_id, pt, eta = columns[:8]
    ends, scores, edge_truth, offsets, entries, pvalue, chi2, ndf = columns[8:]
    return Event(
        ends.reshape(2, len(scores)),
        scores,
        radius,
        x=x,
        y=y,
        z=z,
        particle_id=particle_id,
        pt=pt,
        eta=eta,
        columns={"layer": layer},
        edge_truth=edge_truth,
        candidates=Tracks._of(offsets, entries, None, None, "cpu"),
        pvalue=pvalue,
        chi2=chi2,
        ndf=ndf,
    )
