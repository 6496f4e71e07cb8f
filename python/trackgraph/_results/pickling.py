"""The format of pickled results: a version, and fields by name with arrays on the host."""

from __future__ import annotations

import copy
from typing import Any, ClassVar

from trackgraph._results.boundary import Remembering

FORMAT = 1


def check_format(cls: type, state: dict[str, Any]) -> None:
    """Refuse what a later release stored."""
    if state["format"] > FORMAT:
        raise ValueError(
            f"this {cls.__name__} was stored in format {state['format']}, "
            f"and this version of trackgraph reads up to {FORMAT}; upgrade trackgraph"
        )


def slots_of(cls: type) -> list[str]:
    """Return the attributes that a class and its bases declare, apart from the inputs' origin."""
    bases = [base for base in cls.__mro__ if base is not Remembering]
    return [name for base in bases for name in vars(base).get("__slots__", ())]


class Pickled:
    """Pickles and copies the attributes of a class with ``__slots__``."""

    __slots__: tuple[str, ...] = ()
    # The values of the fields that an earlier release did not store, by their names in a pickle.
    _ADDED_FIELDS: ClassVar[dict[str, Any]] = {}

    def __getstate__(self) -> dict[str, Any]:
        fields = {name.lstrip("_"): getattr(self, name) for name in slots_of(type(self))}
        return {"format": FORMAT} | fields

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(type(self), state)
        fields = copy.deepcopy(self._ADDED_FIELDS) | state
        for name in slots_of(type(self)):
            setattr(self, name, fields[name.lstrip("_")])
