import errno
import itertools
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import grnjax as gj
from grnjax.run import checkpoint
from tests import toy

ROOT = Path(__file__).parents[2]


def assert_same(net, other):
    pd.testing.assert_frame_equal(net.edges, other.edges, check_exact=True)


def interrupt_step(monkeypatch, number):
    """Press Ctrl-C during a step. Returns the count of steps begun."""
    count, step = itertools.count(1), toy.Wander.step

    def interrupted(self, shared, state):
        if next(count) == number:
            raise KeyboardInterrupt
        return step(self, shared, state)

    monkeypatch.setattr(toy.Wander, "step", interrupted)
    return count


def test_the_seed_decides_the_result_and_the_workers_do_not():
    one, three = (gj.infer(toy.data(), toy.Wander(), workers=n) for n in (1, 3))
    assert_same(one, three)
    assert not one.edges.equals(gj.infer(toy.data(), toy.Wander(), seed=1).edges)


@pytest.mark.parametrize("step", [1, 5, 13, 24])
def test_an_interrupted_run_resumes_and_repeats_only_the_lost_step(step, tmp_path, monkeypatch):
    alone = gj.infer(toy.data(), toy.Wander())
    count = interrupt_step(monkeypatch, step)
    with pytest.raises(KeyboardInterrupt):
        gj.infer(toy.data(), toy.Wander(), out=tmp_path, workers=1)
    with pytest.raises(gj.InputError, match="has not finished"):
        gj.load(tmp_path)
    for _ in range(2):  # the second call finds the run finished
        assert_same(gj.infer(toy.data(), toy.Wander(), out=tmp_path), alone)
    assert next(count) - 1 == 4 * 2 * 3 + 1
    assert not list(tmp_path.glob("*checkpoint*"))


@pytest.mark.parametrize(
    "change",
    [{"data": toy.data(1)}, {"method": toy.Wander(4)}, {"seed": 1}, {"regulators": ["a", "b"]}],
)
def test_a_changed_run_never_meets_an_old_checkpoint(change, tmp_path, monkeypatch):
    asked = {"data": toy.data(), "method": toy.Wander()}
    interrupt_step(monkeypatch, 5)
    with pytest.raises(KeyboardInterrupt):
        gj.infer(**asked, out=tmp_path)
    with pytest.raises(gj.InputError, match="other data, settings or seed"):
        gj.infer(**asked | change, out=tmp_path)
    assert_same(
        gj.infer(**asked | change, out=tmp_path, overwrite=True), gj.infer(**asked | change)
    )


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch, capsys):
    count, fsync = itertools.count(), os.fsync

    def filling(descriptor):
        if next(count) == 10:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", filling)
    monkeypatch.setattr(checkpoint.Checkpoint, "save_if_due", checkpoint.Checkpoint.save)
    with pytest.raises(OSError, match="No space"):
        gj.infer(toy.data(), toy.Wander(), out=tmp_path)
    resumed = gj.infer(toy.data(), toy.Wander(), out=tmp_path, progress="json")
    assert_same(resumed, gj.infer(toy.data(), toy.Wander()))
    events = [json.loads(line) for line in capsys.readouterr().err.splitlines()]
    assert [event["event"] for event in events[:3]] == ["resume", "estimate", "progress"]
    assert events[2]["done"] > 0


@pytest.mark.timeout(240)
def test_a_killed_process_frees_its_folder_and_resumes(tmp_path):
    method = toy.Wander(steps=10, pause=0.02)
    program = f"""
import grnjax as gj
from grnjax.run import checkpoint
from tests import toy
checkpoint.SECONDS_BETWEEN_SAVES = 0.1
gj.infer(toy.data(), toy.Wander(steps=10, pause=0.02), out={str(tmp_path)!r}, workers=1)
"""
    with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT) as process:
        while process.poll() is None and not (tmp_path / "checkpoint.safetensors").exists():
            time.sleep(0.02)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert_same(gj.infer(toy.data(), method, out=tmp_path), gj.infer(toy.data(), method))


def test_a_method_that_returns_no_network_is_refused():
    class Bare(gj.AbstractDirectMethod):
        def solve(self, problem):
            return [[0.0, 1.0], [1.0, 0.0]]

    with pytest.raises(gj.InputError, match=r"Return problem\.network"):
        gj.infer(toy.data(), Bare())


def test_a_stopped_run_says_where_its_progress_is(tmp_path, monkeypatch, capsys):
    interrupt_step(monkeypatch, 5)
    with pytest.raises(KeyboardInterrupt):
        gj.infer(toy.data(), toy.Wander(), out=tmp_path, progress="bar")
    assert f"The progress is in {tmp_path}" in capsys.readouterr().err


def test_a_run_past_the_budget_is_refused_and_leaves_nothing(tmp_path):
    with pytest.raises(gj.InputError, match=r"needs about 0\.2 GB.*Raise --memory to 0\.22"):
        gj.infer(toy.data(), toy.Wander(), memory=0.1, out=tmp_path / "new" / "run")
    assert not list(tmp_path.iterdir())


@pytest.mark.timeout(240)
def test_several_devices_give_the_same_network(tmp_path):
    program = f"""
import jax, grnjax as gj
from tests import toy
jax.config.update("jax_num_cpu_devices", 2)
seen, step = set(), toy.Wander.step
toy.Wander.step = lambda *given: seen.update(given[1].devices()) or step(*given)
gj.infer(toy.data(), toy.Wander(), workers=2).save({str(tmp_path)!r})
assert len(seen) == 2
"""
    environment = os.environ | {"JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True, env=environment)
    expected = gj.infer(toy.data(), toy.Wander())
    pd.testing.assert_frame_equal(gj.load(tmp_path).edges, expected.edges)
