"""What is done to each event of a folder."""

from __future__ import annotations

import dataclasses
import math
import secrets
import sys
from typing import Any

import numpy as np

from trackgraph._analysis.evaluate import evaluate
from trackgraph._analysis.report import Report
from trackgraph._tracking.builder_choice import Builder, WholeChain
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import with_ids
from trackgraph._tracking.tracks import Tracks


@dataclasses.dataclass(frozen=True)
class Recipe:
    """The builder, and the rules by which its tracks are judged."""

    builder: Builder
    settings: dict[str, Any]  # of evaluate
    min_pt: float | None

    def check(self, device: str) -> None:
        """Raise for a bad option once, before every event fails on it."""
        if self.min_pt is not None and math.isnan(self.min_pt):
            raise ValueError("min_pt is NaN")
        empty = Event([[], []], [], [], particle_id=[], pt=[], candidates=[], pvalue=[])
        self._judge(self.builder.tracks(empty, device) if self.builder.is_ours else [], empty)

    def options(self) -> dict[str, Any]:
        """Return the library's version and all settings in effect, apart from the device."""
        version = sys.modules["trackgraph"].__version__
        options = self.settings | {"min_pt": self.min_pt, "version": version}
        function = self.builder.function
        if isinstance(function, WholeChain) and (fingerprint := function._fingerprint()):
            return options | {"builder": f"TrackFinder {fingerprint}"}
        if not self.builder.is_ours:
            # We cannot tell whether the user's function has changed, so no two runs are alike.
            return options | {"builder": secrets.token_hex(8)}
        options["builder"] = self.builder.function.__name__
        in_effect = self.builder.defaults | self.builder.options
        return options | {
            f"builder.{name}": np.asarray(value).tolist()
            for name, value in in_effect.items()
            if name != "device"
        }

    def apply(self, event: Event, device: str) -> tuple[Tracks, Report | None]:
        """Return an event's tracks, and their report if it has truth."""
        tracks = self.builder.tracks(event, device)
        report = None if event.particle_id is None else self._judge(tracks, event)
        return with_ids(event, tracks), report

    def _judge(self, tracks: Any, event: Event) -> Report:
        masks = {}
        if self.min_pt is not None:
            masks = {"target": event._host("pt")[0] > self.min_pt}
            if "counting" in self.settings:  # ACTS also counts the particles that have no hits.
                masks = {"particles": event._listed_particles()["pt"] > self.min_pt}
        rules: dict[str, Any] = self.settings | masks
        return evaluate(tracks, event, **rules)
