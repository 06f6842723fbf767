"""Where a run takes place, and what the user is told of that."""

from dataclasses import replace
from typing import NamedTuple

from grnjax.errors import require
from grnjax.run.progress import Style, duration, tell
from grnjax.run.workers import Runnable
from grnjax.solvers.computation import AbstractComputation, Cost
from grnjax.solvers.devices import Device, Machine, host_memory
from grnjax.solvers.hardware import Hardware

_LONG_RUN_SECONDS = 10
_VERY_LONG_RUN_SECONDS = 120
_GPU_SPARED = " The job should not gain from the GPU, or not fit it; --device gpu overrides that."


class Placement(NamedTuple):
    """The hardware that batches are shaped for, and the device that runs them."""

    hardware: Hardware
    machine: Machine
    on_gpu: bool

    @classmethod
    def of(
        cls,
        problem: Runnable,
        cost: Cost | None,
        machine: Machine,
        device: Device,
        resumed: Hardware | None,
    ) -> "Placement":
        """A resumed run keeps its shapes, and its kind of device while there is one."""
        on_gpu, hardware = machine.takes_gpu(device, cost), resumed or problem.hardware
        if resumed or hardware.wide:
            on_gpu = hardware.wide and machine.gpus > 0 and device != "cpu"
        elif on_gpu:
            # A budget that the user lowered holds for the GPU too. The host's own size does not.
            asked = [] if hardware.memory == host_memory() else [hardware.memory]
            hardware = Hardware(True, min([machine.gpu_memory, *asked]))
        return cls(hardware, machine, on_gpu)

    @property
    def name(self) -> str:
        return f"gpu ({self.machine.gpu_name})" if self.on_gpu else "cpu"

    def sign_off(self, device: Device, resumed: bool, style: Style) -> None:
        """Name the device. At the start, that would come before a refusal of the data."""
        text = f"Ran on the GPU ({self.machine.gpu_name})." if self.on_gpu else "Ran on the CPU."
        if self.on_gpu and resumed:
            text += " Its rounding may differ after a resume, and with it the last digits."
        elif self.machine.gpus and not self.on_gpu and device != "cpu":
            text += " The run began there." if resumed else _GPU_SPARED
        tell(style, text, "device", device=self.name)

    def forecast(self, problem: Runnable, cost: Cost | None, style: Style) -> None:
        """Announce a long run."""
        if cost is None:
            return
        cores = 1 if self.hardware.wide else min(self.machine.cores, cost.tasks)
        if (seconds := cost.seconds / cores) < _LONG_RUN_SECONDS:
            return
        needed, where = cost.memory / 1e9, f"{cores} CPU cores" if cores > 1 else "one CPU core"
        text = f"Expect about {duration(seconds)} on {where}, and {needed:.2g} GB of memory."
        if self.on_gpu:
            text += " It runs on the GPU, whose time the progress will show."
        elif seconds >= _VERY_LONG_RUN_SECONDS:
            text += f" For a quicker look, stop with Ctrl-C and {problem.remedy}."
        for note in problem.data.notes:  # a misread should not come to light only afterwards
            tell(style, note)
        tell(style, text, "estimate", seconds=round(seconds), gigabytes=round(needed, 2))


def hardware_within(memory: float | None) -> Hardware:
    """This machine's CPU, with a budget in GB if the user gave one."""
    require(
        memory is None or 0 < memory < 1e9, f"memory must be a positive number of GB, not {memory}."
    )
    return Hardware(False, int(memory * 1e9) if memory else host_memory())


def affordable_cost(
    method: AbstractComputation, problem: Runnable, resumed: Hardware | None
) -> Cost | None:
    """The method's forecast. A run that cannot fit the host's memory is refused."""
    if resumed and not resumed.wide:
        problem = replace(problem, hardware=resumed)
    if (cost := method.cost(problem)) is None:
        return None
    needed, budget = cost.memory / 1e9, problem.hardware.memory / 1e9
    require(
        needed <= budget,
        f"{type(method).__name__} needs about {needed:.2g} GB for {problem.size}, but the budget "
        f"is {budget:.2g} GB. Raise --memory to {1.1 * needed:.2g} if the machine has it. "
        f"Otherwise {problem.remedy}.",
    )
    return cost._replace(tasks=max(cost.tasks, 1))
