"""A Dask cluster whose workers are threads, which starts at once."""

import contextlib

import pytest


@contextlib.contextmanager
def one_process(workers=2):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=workers, processes=False, **options) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client
