import pytest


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
