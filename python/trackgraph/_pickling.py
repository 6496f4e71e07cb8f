"""The format of pickled results: a version, and fields by name with arrays on the host."""

from __future__ import annotations

from typing import Any

FORMAT = 1


def check_format(cls: type, state: dict[str, Any]) -> None:
    """Refuse what a later release stored."""
    if state["format"] > FORMAT:
        raise ValueError(
            f"this {cls.__name__} was stored in format {state['format']}, "
            f"and this version of trackgraph reads up to {FORMAT}; upgrade trackgraph"
        )


class Pickled:
    """Pickles and copies the attributes of a class with ``__slots__``."""

    __slots__: tuple[str, ...] = ()

    def __getstate__(self) -> dict[str, Any]:
        names = (name for cls in type(self).__mro__ for name in getattr(cls, "__slots__", ()))
        return {"format": FORMAT} | {name.lstrip("_"): getattr(self, name) for name in names}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(type(self), state)
        for cls in type(self).__mro__:
            for name in getattr(cls, "__slots__", ()):
                setattr(self, name, state[name.lstrip("_")])
