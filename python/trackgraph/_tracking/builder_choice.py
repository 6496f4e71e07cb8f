"""A builder or the resolver with its options, as batches, scans and folder runs take it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from trackgraph._tracking.ambiguity import resolve_ambiguities
from trackgraph._tracking.building import BUILDERS
from trackgraph._tracking.event import Event
from trackgraph._tracking.tracks import Tracks, as_tracks


class Builder(NamedTuple):
    """A function that makes tracks of an event, and the options to call it with."""

    function: Callable[..., Any]
    options: dict[str, Any]

    @classmethod
    def of(cls, function: Any, options: Mapping[str, Any]) -> Builder:
        """Check a user's choice. The options of a ``functools.partial`` count as given."""
        if isinstance(function, functools.partial) and not function.args:
            return cls.of(function.func, function.keywords | dict(options))
        if not callable(function):
            raise TypeError(f"builder must be a function such as dwalk, not {function!r}")
        chosen = cls(function, dict(options))
        if chosen.is_ours and (unknown := sorted(options.keys() - chosen.defaults.keys())):
            raise TypeError(f"{function.__name__} has no option {unknown[0]!r}")
        return chosen

    @property
    def is_ours(self) -> bool:
        """Whether the function is one of the library's."""
        return self.function in BUILDERS or self.function is resolve_ambiguities

    @property
    def defaults(self) -> dict[str, Any]:
        """The default of each option."""
        return _own_defaults(self.function) if self.is_ours else _defaults(self.function)

    def run(self, event: Event, device: str) -> Any:
        """Return what the function does. One of the user's gets a device only if it takes one."""
        takes_device = self.is_ours or "device" in inspect.signature(self.function).parameters
        return self.function(event, **({"device": device} if takes_device else {}) | self.options)

    def tracks(self, event: Event, device: str) -> Tracks:
        """Return the tracks that the function builds, or the candidates that it keeps."""
        return as_tracks("tracks", self.run(event, device))


def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}


# Reading a signature takes as long as an event of a batch. A user's function is not kept alive.
_own_defaults = functools.cache(_defaults)
