"""`grnjax infer`."""

import grnjax as gj
from grnjax.cli.comparing_options import Control
from grnjax.cli.console import show_result
from grnjax.cli.method_options import Method, Prior, Regulators, Settings, Targets
from grnjax.cli.reading_options import Reading, RegulatorsIn, known_edges
from grnjax.cli.run_options import Running, Seed
from grnjax.methods.registry import DEFAULT_METHOD


def infer(
    *,
    method: Method = DEFAULT_METHOD,
    settings: Settings,
    regulators: Regulators = None,
    targets: Targets = None,
    prior: Prior = None,
    control: Control = None,
    reading: Reading,
    regulators_in: RegulatorsIn = None,
    running: Running,
    seed: Seed = 0,
) -> None:
    """Infer a signed network from expression time series."""
    # A faulty file is refused before JAX is imported.
    data = reading.read_all(keep=regulators)
    network = gj.infer(
        data,
        settings.method(method),
        regulators=regulators,
        targets=targets,
        prior=known_edges(prior, regulators_in),
        control=control,
        top=reading.top,
        seed=seed,
        **running.keywords(),
    )
    show_result(network, running.out)
