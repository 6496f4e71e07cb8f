"""Hides the package from torch.compile, without importing PyTorch.

Dynamo would trace our argument handling, and compile it again for nearly every call. The usual
remedy is the decorator torch.compiler.disable, but PyTorch may be imported later or never. So this
module does what that decorator does in two steps, the second once the user has imported Dynamo.
"""

from __future__ import annotations

import contextlib
import importlib
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_to_skip: set[CodeType] = set()
# Sets the hook through which Dynamo sees this thread's frames, and returns the previous one.
_set_hook: Callable[[Any], Any] | None = None


def opaque(function: Function) -> Function:
    """Mark a function, so that Dynamo ends its graph at a call and does not look inside."""
    function._torchdynamo_disable = True  # type: ignore[attr-defined]
    _to_skip.add(function.__code__)
    return function


def prepare() -> None:
    """If Dynamo is loaded, tell it not to compile the frames of the marked functions either."""
    global _set_hook
    if not _to_skip or "torch._dynamo" not in sys.modules:
        return
    codes = list(_to_skip)
    # These names are private to PyTorch. If a release drops them, compiled calls are only slower.
    with contextlib.suppress(ImportError, AttributeError):
        frames = importlib.import_module("torch._dynamo.eval_frame")
        for code in codes:
            frames.skip_code(code)
        _set_hook = sys.modules["torch"]._C._dynamo.eval_frame.set_eval_frame
    _to_skip.difference_update(codes)


@opaque
def untraced(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function with Dynamo switched off. `prepare` must have been called."""
    if _set_hook is None:
        return function(*arguments)
    hook = _set_hook(None)
    try:
        return function(*arguments)
    finally:
        _set_hook(hook)
