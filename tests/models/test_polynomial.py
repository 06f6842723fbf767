import numpy as np
import pytest

import grnjax as gj


def test_simulation_follows_the_closed_form():
    # Two constant genes drive a third, which decays: dz/dt = 1 + 0.5 x y - z.
    model = gj.Polynomial(np.diag([0, 0, -1]), [0, 0, 1], [(0, 1, 2)], [0.5])
    times = np.linspace(0, 3, 7)
    levels = gj.integrate(model, np.array([2.0, 3.0, 0.0]), times, steps=8).levels
    np.testing.assert_allclose(levels[:, 2], 4 * (1 - np.exp(-times)), atol=1e-4)
    assert str(model).splitlines()[2] == "d G3/dt = -1 * G3 + 1 + 0.5 * G1 * G2"


def test_a_term_must_name_genes_of_the_model():
    with pytest.raises(gj.InputError, match="from 0 to 1"):
        gj.Polynomial(np.eye(2), terms=[(0, 1, 2)])
