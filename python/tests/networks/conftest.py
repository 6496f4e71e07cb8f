import pytest

from networks.checkpoints import CHOICES, KERNELS
from support import EMULATED


@pytest.fixture(params=CHOICES)
def kernels(request):
    """Name the GPU's kernels, or give None for the CPU."""
    if request.param in ("small", "large") and not EMULATED:
        torch = pytest.importorskip("torch")
        gpu = torch.cuda.get_device_properties(0)
        needed = KERNELS[request.param]["shared_bytes"]
        if gpu.major < 8 or gpu.shared_memory_per_block_optin < needed:
            pytest.skip("this GPU lacks the tensor cores or the shared memory")
    return request.param


@pytest.fixture
def where(kernels):
    return "cuda" if kernels else "cpu"
