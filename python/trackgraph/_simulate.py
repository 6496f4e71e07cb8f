"""Simulated events."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from trackgraph import _frame, _options
from trackgraph._summary import Summarised
from trackgraph._tracks import Tracks


@dataclass(frozen=True, repr=False, eq=False)
class Event(Summarised):
    """Hits, scored edges and track candidates, with their truth. Lengths are in mm."""

    x: NDArray[Any]
    y: NDArray[Any]
    z: NDArray[Any]
    radius: NDArray[Any]
    layer: NDArray[Any]
    particle_id: NDArray[Any]
    pt: NDArray[Any]
    eta: NDArray[Any]
    edge_index: NDArray[Any]
    scores: NDArray[Any]
    edge_truth: NDArray[Any]
    candidates: Tracks
    pvalue: NDArray[Any]
    chi2: NDArray[Any]
    ndf: NDArray[Any]

    def _facts(self) -> dict[str, object]:
        return {
            "hits": len(self.radius),
            "edges": len(self.scores),
            "candidates": len(self.candidates),
        }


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
        The same arguments give the same event.

    Examples
    --------
    >>> event = tg.simulate_event(particles=100, seed=1)
    >>> tracks = tg.dwalk(event.edge_index, event.scores, event.radius)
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
    *hits, ends, scores, truth, offsets, entries, pvalue, chi2, ndf = columns
    tracks = Tracks._of(offsets, entries, None, None, "cpu")
    fields: tuple[Any, ...] = (
        *hits,
        ends.reshape(2, len(scores)),
        scores,
        truth,
        tracks,
        pvalue,
        chi2,
        ndf,
    )
    return Event(*fields)
