"""Finds the CUDA stream on which PyTorch or CuPy is queueing this thread's work."""

from __future__ import annotations

import sys

LEGACY_STREAM = 1  # CUDA's handle for the default stream


def of_torch(ordinal: int) -> int:
    """Return PyTorch's current stream on a GPU."""
    torch = sys.modules["torch"]
    try:
        stream: int = torch._C._cuda_getCurrentRawStream(ordinal)
    except AttributeError:
        stream = torch.cuda.current_stream(ordinal).cuda_stream
    return stream or LEGACY_STREAM


def of_cupy(ordinal: int) -> int:
    """Return CuPy's current stream on a GPU."""
    cuda = sys.modules["cupy"].cuda
    with cuda.Device(ordinal):
        return cuda.get_current_stream().ptr or LEGACY_STREAM


def of_owner(owner: object, ordinal: int) -> int:
    """Return the current stream of an array's library, or the default stream if that is unknown."""
    if isinstance(owner, getattr(sys.modules.get("torch"), "Tensor", ())):
        return of_torch(ordinal)
    if isinstance(owner, getattr(sys.modules.get("cupy"), "ndarray", ())):
        return of_cupy(ordinal)
    return LEGACY_STREAM
