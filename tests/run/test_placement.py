"""The choice of device, with the CPU standing in for a GPU. It reports no memory, as some GPUs."""

import json
from typing import ClassVar

import jax
import pytest

import grnjax as gj
from grnjax.models.batches import hardware_for
from grnjax.run.placement import Placement, hardware_within
from grnjax.solvers import devices
from grnjax.solvers.devices import Machine
from grnjax.solvers.hardware import Hardware
from tests import toy


class Priced(toy.Wander):
    """Notes the hardware that it is prepared for."""

    on_gpu: float = 1.0
    memory: float = 2e8
    tasks: int = 4
    seen: ClassVar = []

    def cost(self, problem):
        return gj.Cost(1200, self.memory, self.tasks, self.on_gpu)

    def prepare(self, problem):
        self.seen.append(problem.hardware)
        return super().prepare(problem)


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(devices, "gpus", lambda: devices.cpus()[:1])


def events(capsys):
    return {line["event"]: line for line in map(json.loads, capsys.readouterr().err.splitlines())}


@pytest.mark.parametrize(
    ("method", "device", "wide"),
    [
        (Priced(), "auto", True),
        (Priced(), "cpu", False),
        (Priced(on_gpu=590), "auto", False),  # starting the GPU costs more than it saves
        (Priced(on_gpu=590), "gpu", True),
        (Priced(memory=5e9), "auto", False),  # it fits the host, but not the GPU
        (toy.Wander(), "auto", None),
    ],
)
def test_the_cost_chooses_the_device_unless_it_is_named(
    method, device, wide, gpu, tmp_path, capsys
):
    options = {"out": tmp_path, "workers": 2, "memory": 100, "progress": "json"}
    gj.infer(toy.data(), method, device=device, **options)
    name = json.loads((tmp_path / "run.json").read_text())["device"]
    assert name == events(capsys)["device"]["device"] == ("gpu (cpu)" if wide else "cpu")
    if wide is not None:
        assert Priced.seen[-1] == Hardware(wide, 4 * 2**30 if wide else 10**11)


def test_a_gpus_budget_is_its_own_limit_however_small_the_host(monkeypatch):
    class Card:
        device_kind = "H100"

        def memory_stats(self):
            return {"bytes_limit": 10**15}

    machine = Machine.here()
    monkeypatch.setattr(devices, "gpus", lambda: [Card(), Card()])
    assert Machine.here() == (machine.cores, 2, "H100", 10**15)
    problem = gj.Problem.of(toy.data(), hardware=hardware_within(None))
    assert Placement.of(problem, None, Machine.here(), "gpu", None).hardware.memory == 10**15
    problem = gj.Problem.of(toy.data(), hardware=hardware_within(0.5))
    assert Placement.of(problem, None, Machine.here(), "gpu", None).hardware.memory == 5 * 10**8


def test_small_and_sequential_jobs_stay_on_the_cpu_and_large_batches_do_not(gpu, monkeypatch):
    monkeypatch.setattr(devices, "usable_cores", lambda: 2)
    machine = Machine(cores=2, gpus=1, gpu_memory=60 * 10**9)
    small = gj.Problem.of(toy.data())
    large = gj.Problem.of(toy.data(genes=[f"g{n}" for n in range(3000)]))
    for method in gj.STree(), gj.SPEM(), gj.Kimura(), gj.Bayes(), gj.DPLSQ():
        assert not machine.takes_gpu("auto", method.cost(small))
    assert machine.takes_gpu("auto", gj.DPLSQ().cost(large))
    assert not hardware_for("auto", 1, 1000).wide and hardware_for("gpu", 1, 3).wide
    assert hardware_for("auto", 10**5, 5000).wide


@pytest.mark.parametrize(("workers", "tasks", "seconds"), [(64, 4, 300), (2, 4, 600), (8, 1, 1200)])
def test_the_forecast_counts_only_the_workers_that_have_a_task(workers, tasks, seconds, capsys):
    gj.infer(toy.data(), Priced(tasks=tasks), workers=workers, device="cpu", progress="json")
    assert events(capsys)["estimate"]["seconds"] == seconds


@pytest.mark.parametrize(("first", "then"), [("gpu", "cpu"), ("cpu", "gpu")])
def test_a_resumed_run_keeps_its_shapes(first, then, gpu, tmp_path, interrupt, capsys):
    interrupt(Priced, 5)
    with pytest.raises(KeyboardInterrupt):
        gj.infer(toy.data(), Priced(), out=tmp_path, device=first)
    resumed = gj.infer(toy.data(), Priced(), out=tmp_path, device=then, progress="json")
    assert Priced.seen[-1] == Priced.seen[-2] and events(capsys)["device"]["device"] == "cpu"
    assert resumed.edges.equals(gj.infer(toy.data(), Priced()).edges)


def test_a_missing_unknown_or_full_device_is_explained(monkeypatch):
    def exhausted(*_):
        raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Out of memory")

    monkeypatch.setattr(devices, "gpus", list)
    for device, text in ("gpu", r"no GPU.*cuda12"), ("cuda", "device 'cuda'"):
        with pytest.raises(gj.InputError, match=text):
            gj.infer(toy.data(), Priced(), device=device)
    monkeypatch.setattr(devices, "gpus", devices.cpus)
    monkeypatch.setattr(Priced, "step", exhausted)
    with pytest.raises(gj.InputError, match=r"ran out of memory.*--device cpu"):
        gj.infer(toy.data(), Priced())
