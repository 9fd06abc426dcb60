"""On a real Dask cluster of separate processes."""

import os
import signal
import threading
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from problems import regression

import knockwise as kw


@pytest.fixture(scope="module")
def cluster_client():
    layout = {"n_workers": 2, "threads_per_worker": 1, "processes": True, "host": "127.0.0.1"}
    with LocalCluster(**layout, dashboard_address="127.0.0.1:0") as cluster, Client(cluster) as own:
        yield own


@pytest.fixture
def client(cluster_client):
    cluster_client.wait_for_workers(2, timeout=60)  # One that was killed is replaced.
    return cluster_client


def fatal_once(folder):
    """A function that kills the first worker to call it for a third time."""
    parent = os.getpid()

    def strike():
        if os.getpid() != parent and not (folder / "killed").exists():
            with (folder / str(os.getpid())).open("a") as calls:
                if calls.write(".") and calls.tell() >= 3:
                    with suppress(FileExistsError):  # The other worker got here at the same time.
                        (folder / "killed").touch(exist_ok=False)
                        os.kill(os.getpid(), signal.SIGKILL)

    return strike


def test_trials_survive_the_death_of_a_worker(client, tmp_path):
    strike = fatal_once(tmp_path)
    methods = {"select": {}, "killer": lambda X, y: strike() or [0]}
    study = partial(kw.simulate, regression().X, amplitude=4, methods=methods, trials=30, rng=1)
    with parallel_config(backend="dask"):
        remote = study(record=tmp_path / "record").table
    assert (tmp_path / "killed").exists()
    pd.testing.assert_frame_equal(remote, study(threads=1).table, check_exact=True)


def test_draws_survive_the_death_of_a_worker(client, tmp_path):
    strike, data = fatal_once(tmp_path), regression()

    def statistic(X, Xk, y):
        strike()
        return np.abs(y @ X) - np.abs(y @ Xk)

    with parallel_config(backend="dask"):
        remote = kw.select(data.X, data.y, statistic=statistic, rng=1)
    assert (tmp_path / "killed").exists()
    assert np.array_equal(remote.W, kw.select(data.X, data.y, statistic=statistic, rng=1).W)


@pytest.mark.parametrize(
    "design", [kw.designs.AR1(200, 30), kw.designs.Genotypes(200, 30)], ids=repr
)
def test_the_cores_draws_are_the_same_on_a_cluster(client, design):
    X = design.sample(0)
    y = X[:, :9].sum(axis=1) + np.random.default_rng(1).standard_normal(200)
    run = partial(kw.select, X, y, knockoffs=design.knockoffs(), side_info=np.arange(30), rng=1)

    def executed():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = executed()
    with parallel_config(backend="dask"):
        remote = run()
    assert executed() == before + 2
    pd.testing.assert_frame_equal(remote.to_frame(), run().to_frame(), check_exact=True)


def test_what_cannot_be_sent_is_refused(client):
    lock = threading.Lock()
    with parallel_config(backend="dask"), pytest.raises(ValueError, match="can't be sent"):
        kw.simulate(regression().X, methods=lambda X, y: lock and [])
