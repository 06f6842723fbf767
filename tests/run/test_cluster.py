"""Runs on a real scheduler and real workers, as processes on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest

import grnjax as gj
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

    sizes, submit = [], client.submit

    def kill_midway(function, name, job, **options):
        sizes.append(len(job))
        if len(sizes) == 15:
            first.kill()
        return submit(function, name, job, **options)

    monkeypatch.setattr(client, "submit", kill_midway)
    large = gj.Expression.from_series([(range(6000), data.levels.repeat(1000, 0))])
    assert_local_result(gj.infer(large, method, client=client))
    assert first.poll() is not None
    assert max(sizes) < large.levels.nbytes / 20, "the data must not travel with each step"
