"""The kernels of ACTS's and acorn's counting."""

from analysis.test_counting_on_gpu import assert_stays_on_gpu, random_evaluation
from sanitizer.both import upload


def countings():
    for seed in range(16):
        assert_stays_on_gpu(*random_evaluation(seed), upload)


PARTS = [countings]
