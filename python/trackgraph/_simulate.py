"""Simulated events."""

from __future__ import annotations

from trackgraph import _frame, _options
from trackgraph._event import Event
from trackgraph._tracks import Tracks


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
    columns, _ = _frame.call(
        "Simulate",
        "cpu",
        [],
        16,
        _options.integer("seed", seed),
        _options.integer("particles", particles),
        _options.real("noise", noise),
        _options.real("false_edges", false_edges),
        _options.real("candidates", candidates),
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
