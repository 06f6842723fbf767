"""Runs on a real scheduler and real workers, as processes on loopback."""

import json
import os
import pickle
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from grnjax.run import parcels
from tests import toy

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.timeout(300)


@pytest.fixture
def cluster(tmp_path):
    """A client, and a function that starts one more worker."""
    file = tmp_path / "scheduler.json"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    with ExitStack() as stack:

        def start(*arguments):
            shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *arguments, *shared, "--scheduler-file", file]
            process = subprocess.Popen(command, env=environment, cwd=tmp_path)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            time.sleep(0.1)
        client = stack.enter_context(distributed.Client(json.loads(file.read_text())["address"]))
        yield client, lambda: start("worker", "--nthreads", "1", "--no-nanny")


def test_one_worker_two_workers_and_a_killed_worker_all_give_the_local_result(cluster, monkeypatch):
    client, start_worker = cluster
    data, method = toy.data(), toy.Wander(steps=4, pause=0.05)

    def assert_local_result(net):
        local = gj.infer(net.data, net.method)
        pd.testing.assert_frame_equal(net.edges, local.edges, check_exact=True)

    first = start_worker()
    client.wait_for_workers(1)
    assert_local_result(gj.infer(data, method, client=client.scheduler.address))

    start_worker()
    client.wait_for_workers(2)
    assert_local_result(gj.infer(gj.synthetic.realistic(6).data, gj.Bayes(), client=client))

    sizes, submit, pieces, publish = [], client.submit, [], client.publish_dataset

    def kill_midway(function, *given, **options):
        sizes.append(len(pickle.dumps(given)))
        if len(sizes) == 15:
            first.kill()
        return submit(function, *given, **options)

    def noting(piece, name):
        pieces.append(len(piece))
        publish(piece, name=name)

    monkeypatch.setattr(client, "submit", kill_midway)
    monkeypatch.setattr(client, "publish_dataset", noting)
    monkeypatch.setattr(parcels, "PIECE_BYTES", 50_000)
    levels = np.random.default_rng(0).uniform(size=(6000, 4))
    assert_local_result(
        gj.infer(gj.Expression.from_series([(range(6000), levels)]), method, client=client)
    )
    assert first.poll() is not None
    assert max(sizes) < levels.nbytes / 20, "the data must not travel with each step"
    assert sum(pieces) == levels.nbytes and max(pieces) == 50_000
    assert not client.list_datasets()

    monkeypatch.undo()
    pieces.clear()
    monkeypatch.setattr(client, "publish_dataset", noting)
    assert_local_result(gj.infer(data, toy.Laden(), client=client))
    assert pieces == [toy.LOAD.nbytes], "what no step changes travels once"
