"""What is done to each event of a folder."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from trackgraph._analysis.evaluate import evaluate
from trackgraph._analysis.report import Report
from trackgraph._formats.files import read_event
from trackgraph._tracking.building import dwalk
from trackgraph._tracking.event import Event
from trackgraph._tracking.tracks import Tracks


@dataclasses.dataclass(frozen=True)
class Recipe:
    """Every option of `process_folder` that an event's output depends on."""

    columns: Mapping[str, str | int]
    edges_refer_to: Literal["rows", "ids"] | None
    score_cut: float | None
    th_min: float
    th_add: float
    min_hits: int
    metric: Literal["score_weighted_length", "length"]
    matching: Literal["two_way", "one_way", "atlas"]
    fraction: float
    min_pt: float | None

    def check(self, device: str) -> None:
        """Raise for a bad option once, before every event fails on it."""
        if self.min_pt is not None and math.isnan(self.min_pt):
            raise ValueError("min_pt is NaN")
        self._analyse(Event([[], []], [], [], particle_id=[], pt=[]), device)

    def apply(self, source: Path, device: str) -> tuple[Tracks, Report | None]:
        """Return an event's tracks, and their report if it has truth."""
        event = read_event(source, columns=self.columns, edges_refer_to=self.edges_refer_to)
        return self._analyse(event, device)

    def _analyse(self, event: Event, device: str) -> tuple[Tracks, Report | None]:
        tracks = dwalk(
            event,
            score_cut=self.score_cut,
            th_min=self.th_min,
            th_add=self.th_add,
            min_hits=self.min_hits,
            metric=self.metric,
            device=device,
        )
        if event.particle_id is None:
            return tracks, None
        return tracks, evaluate(
            tracks,
            event,
            target=None if self.min_pt is None else event._host("pt")[0] > self.min_pt,
            matching=self.matching,
            fraction=self.fraction,
            min_hits=self.min_hits,
        )
