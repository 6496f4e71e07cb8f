"""The array libraries whose arrays come back as results, on each device where they run."""

import os

import numpy as np
import pytest

_ON_HARDWARE = [pytest.mark.gpu, pytest.mark.hardware]


class Library:
    def __init__(self, name, device):
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        self.name, self.device, self.module = name, device, pytest.importorskip(name)

    def make(self, array):
        array = np.array(array)
        if self.name == "torch":
            return self.module.as_tensor(array, device=self.device)
        if self.name == "cupy":
            return self.module.asarray(array)
        with self.module.enable_x64(True):
            return self.module.device_put(array, self.module.devices(self.device)[0])

    def owns(self, array):
        """Tell whether an array is of this library, and on this device."""
        if self.name == "torch":
            return isinstance(array, self.module.Tensor) and array.device.type == self.device
        if self.name == "cupy":
            return isinstance(array, self.module.ndarray)
        expected = {self.module.devices(self.device)[0]}
        return isinstance(array, self.module.Array) and array.devices() == expected

    def address(self, array):
        if self.name == "jax":
            return array.unsafe_buffer_pointer()
        return array.data_ptr() if self.name == "torch" else array.data.ptr


@pytest.fixture(
    params=[
        *("torch-cpu", "jax-cpu"),
        *(pytest.param(f"{name}-cuda", marks=_ON_HARDWARE) for name in ("torch", "cupy", "jax")),
    ]
)
def library(request):
    return Library(*request.param.split("-"))
