"""Groups of keyword options, which are declared once and taken by several functions.

A group is a TypedDict, so type checkers and editors see it through ``**options: Unpack[Group]``.
Each entry is annotated with an `Option`, which `takes` reads at run time.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast, get_type_hints

from trackgraph._bridge import checks

Function = TypeVar("Function", bound=Callable[..., Any])
# What a function receives from `takes`: checked values, without those that equal their defaults.
Options: TypeAlias = Mapping[str, Any]


class Option(NamedTuple):
    """A keyword's default, and a function of its name and value that returns the checked value.

    An option without a check is passed on exactly as it was given, even if it equals its default.
    """

    default: Any
    check: Callable[[str, Any], Any] | None = None


def takes(group: type, allow_others: bool = False) -> Callable[[Function], Function]:
    """Make a function check a group's keywords, and list them in the signature that help shows."""
    hints = get_type_hints(group, include_extras=True).items()
    declared = {name: hint.__metadata__[0] for name, hint in hints if hasattr(hint, "__metadata__")}

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, others = signature.parameters.values()

        @functools.wraps(function)
        def checking(*args: Any, **keywords: Any) -> Any:
            for name, value in list(keywords.items()):
                default, check = declared.get(name, (None, None))
                if check is not None:
                    keywords[name] = value if value is default else check(name, value)
                    if keywords[name] == default:
                        del keywords[name]
                elif not (allow_others or name in declared or name in signature.parameters):
                    raise TypeError(f"{function.__name__} has no option {name!r}")
            return function(*args, **keywords)

        for name, (default, _) in declared.items():
            own.append(inspect.Parameter(name, others.KEYWORD_ONLY, default=default))
        vars(checking)["__signature__"] = signature.replace(
            parameters=[*own, others.replace(annotation="Any")] if allow_others else own
        )
        return cast(Function, checking)

    return decorate


def one_of(*words: str) -> Callable[[str, Any], str]:
    """Return the check for an option that is one of some words."""
    return functools.partial(checks.choice, choices=words)


def count(name: str, value: Any) -> int:
    """Check an option that is an integer and not negative."""
    return checks.at_least(name, value, 0)


def split_off(options: dict[str, Any], group: type) -> dict[str, Any]:
    """Remove the options that belong to a group, and return them."""
    return {name: options.pop(name) for name in group.__annotations__ if name in options}
