"""The outer objective of one gene on a grid, for plots."""

from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from grnjax.data.network import Network
from grnjax.errors import require, unknown_name
from grnjax.methods.problem import Problem
from grnjax.methods.vohradsky.kimura.blocks import Block, trials
from grnjax.methods.vohradsky.kimura.method import Kimura
from grnjax.methods.vohradsky.kimura.search import peak_production
from grnjax.methods.vohradsky.result import rate_units
from grnjax.solvers.devices import host_memory
from grnjax.solvers.hardware import Hardware, computing


class Landscape(NamedTuple):
    """S over (α, β) in the user's units, and the (α, β) that the search found."""

    alphas: Float[np.ndarray, " alpha"]
    betas: Float[np.ndarray, " beta"]
    errors: Float[np.ndarray, "alpha beta"]
    found: tuple[float, float]


def landscape(network: Network, gene: str, points: int = 25) -> Landscape:
    """Solve the inner program on a logarithmic grid over the range a run searched, at its C."""
    method, data = network.method, network.data
    require(isinstance(method, Kimura), "Only a network from Kimura's method has a landscape.")
    require(points >= 2, f"points must be 2 or more, not {points}.")
    if gene not in network.targets:
        raise unknown_name("target", gene, network.targets, most=8)
    found = network.tables["kinetics"].iloc[network.targets.index(gene)]
    regulators, target = data.index(network.regulators), data.index([gene])
    hardware = Hardware(memory=host_memory())
    problem = Problem(data, regulators, target, network.prior, hardware=hardware)
    with computing(on_gpu=False):
        setup = method.setup(problem)
        block, units = Block(setup, np.array([0])), setup.observed.units
        lower, upper = jax.device_get(setup.rules.box)
        log_betas = np.linspace(lower[1], upper[1], points)
        log_peaks = np.zeros(points)
        if method.bounds is None:
            log_peaks = np.log(peak_production(block.genes, np.exp(log_betas)))
        log_alphas = np.linspace(lower[0] + log_peaks.min(), upper[0] + log_peaks.max(), points)
        grid = np.stack(np.broadcast_arrays(log_alphas[:, None] - log_peaks, log_betas), -1)
        log_c = np.log([found["C"]])
        wanted = trials(grid.reshape(1, -1, 2), log_c)
        fits = block.solve(block.unsearched(log_c), wanted, np.array([True]))[1]
    rate = rate_units(problem, units)[0]
    return Landscape(
        np.exp(log_alphas) * rate,
        np.exp(log_betas) / units.time,
        np.reshape(fits.error, (points, points)) * rate**2,
        (float(found["alpha"]), float(found["beta"])),
    )
