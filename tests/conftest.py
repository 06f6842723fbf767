import os
from pathlib import Path

import jax
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets, which are not part of the repository."""
    if not os.environ.get("GRNJAX_DATA"):
        pytest.skip("GRNJAX_DATA is not set")
    return Path(os.environ["GRNJAX_DATA"])


@pytest.fixture
def x64():
    with jax.enable_x64(True):
        yield


@pytest.fixture
def interrupt(monkeypatch):
    """Press Ctrl-C during one step of a method. Gives the list of the states of all steps begun."""

    def during(kind, number):
        begun, step = [], kind.step

        def interrupted(self, shared, state):
            begun.append(state)
            if len(begun) == number:
                raise KeyboardInterrupt
            return step(self, shared, state)

        monkeypatch.setattr(kind, "step", interrupted)
        return begun

    return during
