"""The stamp on a folder run's files, which says what they were made from, and how."""

from __future__ import annotations

import hashlib
import json
import secrets
from pathlib import Path
from typing import Any

_MOST_FILES_NAMED = 16

# 0.1.0 wrote every option, with these defaults.
_OLD_DWALK = {"score_cut": None, "th_min": 0.1, "th_add": 0.6, "metric": "score_weighted_length"}
_OLD_OTHERS: dict[str, Any] = {
    "columns": {},
    "edges_refer_to": None,
    "matching": "two_way",
    "fraction": 0.5,
    "min_pt": None,
}
_OLD_MIN_HITS = 3


def stamp(options: dict[str, Any], versions: dict[Path, list[int]]) -> bytes:
    """Return the stamp of output that is made with these options from these files."""
    inputs: Any = {path.name: version for path, version in versions.items()}
    if not versions:
        inputs = secrets.token_hex(8)  # A table in memory may have changed unseen.
    elif len(versions) > _MOST_FILES_NAMED or len(inputs) < len(versions):
        inputs = hashlib.sha256(
            json.dumps([[p.name, v] for p, v in versions.items()]).encode()
        ).hexdigest()
    return json.dumps({"options": options, "inputs": inputs}, sort_keys=True).encode()


def is_old(stored: bytes) -> bool:
    """Tell whether 0.1.0 wrote a stamp. No later one has the option metric under that name."""
    return "metric" in json.loads(stored)["options"]


def agree(stored: bytes | None, wanted: bytes) -> bool:
    """Tell whether a file's stamp means the same as the one that it would get now."""
    if stored is None or stored == wanted:
        return stored is not None
    found = json.loads(stored)
    if is_old(stored):
        old = found["options"]
        found["options"] = {k: old[k] for k, default in _OLD_OTHERS.items() if old[k] != default}
        found["options"] |= {f"builder.{k}": old[k] for k, v in _OLD_DWALK.items() if old[k] != v}
        if old["min_hits"] != _OLD_MIN_HITS:
            found["options"] |= dict.fromkeys(["min_hits", "builder.min_hits"], old["min_hits"])
    return bool(found == json.loads(wanted))
