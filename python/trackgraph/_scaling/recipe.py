"""What is done to each event of a folder."""

from __future__ import annotations

import dataclasses
import math
import secrets
from typing import Any

import numpy as np

from trackgraph._analysis.counting import settings_of
from trackgraph._analysis.evaluate import evaluate
from trackgraph._analysis.report import Report
from trackgraph._formats.sources import Source
from trackgraph._tracking.builder_choice import Builder
from trackgraph._tracking.building import dwalk
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import with_ids
from trackgraph._tracking.tracks import Tracks

_DEFAULT_SETTINGS = settings_of("two_way", 0.5, 3, "trackgraph", None)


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
        """Return all that an event's output depends on, apart from what is at its default.

        An option that a later release adds thus leaves earlier output standing.
        """
        options = {k: v for k, v in self.settings.items() if v != _DEFAULT_SETTINGS.get(k)}
        options |= {} if self.min_pt is None else {"min_pt": self.min_pt}
        if not self.builder.is_ours:
            # The user's function may have changed unseen, so each run gets a stamp of its own.
            return options | {"builder": secrets.token_hex(8)}
        if self.builder.function is not dwalk:
            options["builder"] = self.builder.function.__name__
        for name, value in self.builder.options.items():
            if (
                name != "device"
                and (plain := np.asarray(value).tolist()) != self.builder.defaults[name]
            ):
                options[f"builder.{name}"] = plain
        return options

    def apply(self, source: Source, device: str) -> tuple[Tracks, Report | None]:
        """Return an event's tracks, and their report if it has truth."""
        event = source.read()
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
