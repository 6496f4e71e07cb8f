"""The stamp on each file of a folder run, which says what it was made from, and how."""

from __future__ import annotations

import hashlib
import json
import secrets
from typing import Any, NamedTuple

from trackgraph._formats.event_format import Source

# 0.2.0 left out the options that had these values, and 0.1.0 wrote them all.
_OLD_DWALK = {"score_cut": None, "th_min": 0.1, "th_add": 0.6, "metric": "score_weighted_length"}
_OLD_DEFAULTS: dict[str, Any] = {
    **{"columns": {}, "edges_refer_to": None, "matching": "two_way", "fraction": 0.5},
    **{"min_pt": None, "min_hits": 3, "builder.min_hits": 3},
    **{f"builder.{name}": value for name, value in _OLD_DWALK.items()},
}


class Stamp(NamedTuple):
    """An event's output is current if it has the stamp that it would get now."""

    options: dict[str, Any]  # all settings in effect, and the library's version
    inputs: Any  # a hash of the event's files, or up to 0.2.0 their sizes and times

    def encode(self) -> str:
        """Return the text that is stored."""
        return json.dumps(self._asdict(), sort_keys=True)

    @classmethod
    def decode(cls, text: bytes) -> Stamp:
        """Return the stamp that any release stored."""
        options, inputs = cls(**json.loads(text))
        if "metric" in options:
            # A folder may hold files of 0.1.0 and 0.2.0, whose options must compare as equal.
            options |= {f"builder.{name}": options.pop(name) for name in _OLD_DWALK}
            options["builder.min_hits"] = options["min_hits"]
            options = {name: v for name, v in options.items() if v != _OLD_DEFAULTS[name]}
        return cls(options, inputs)

    def is_from(self, source: Source) -> bool:
        """Tell whether the output was made from files with this event's contents."""
        if not isinstance(self.inputs, dict):
            return bool(self.inputs == inputs_of(source))
        # Old output is never resumed, but the sizes keep another sample from replacing it.
        # An old stamp may list other events' parts of a table, or lack a file that is read today.
        now = {file.version.size for file in source.files() or ()}
        then = {size for size, _ in self.inputs.values()}
        return bool(now) and (now <= then or then <= now)


def inputs_of(source: Source) -> str:
    """Return a hash of an event's name and files, or a random value for input in memory."""
    if (files := source.files()) is None:
        return secrets.token_hex(8)
    listing = [source.name, *([file.name, file.digest] for file in files)]
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def as_stored(value: Any) -> Any:
    """Return a value as JSON gives it back, so that it compares equal to what was stored."""
    return json.loads(json.dumps(value, default=repr), parse_constant=str)
