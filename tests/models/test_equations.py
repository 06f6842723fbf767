"""The built-in models against their printed equations, which Python evaluates by itself."""

import math

import equinox as eqx
import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnjax as gj
from grnjax.io.saved.file import read_tree, write_tree
from grnjax.models.conditions import Conditions

KINDS = ("vohradsky", "s-system", "linear", "hill", "hill-protein")
MASK = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1], [0, 1, 0]], bool)


def random_model(kind, seed):
    rng = np.random.default_rng(seed)
    w, v = rng.normal(size=(2, 4, 3))
    a, b, c = rng.uniform(0.5, 2, (3, 3))
    names = {"genes": ("lexA", "recA", "uvrA"), "stimuli": ("uv",), "mask": MASK}
    if kind.startswith("hill"):
        lag = c if kind == "hill-protein" else None
        return gj.Hill(np.exp(w), np.exp(v), 1 + v**2, a, b, lag, **names)
    if kind == "s-system":
        return gj.SSystem(a, w, b, v, **names)
    return gj.Linear(w, c, **names) if kind == "linear" else gj.Vohradsky(w, c, a, b, **names)


@pytest.mark.parametrize("kind", KINDS)
@given(seed=st.integers(0, 2**30))
def test_the_formulas_say_what_the_vector_field_computes(kind, seed):
    model = random_model(kind, seed)
    symbols = (*model.states, *model.stimuli)
    values = np.random.default_rng(seed).uniform(0.2, 2, len(symbols))
    scope = {"exp": math.exp, **dict(zip(symbols, values, strict=True))}
    expected = [eval(f"{p} - ({d})".replace("^", "**"), scope) for p, d in model.formulas(symbols)]
    with jax.enable_x64(True):
        rates = eqx.filter_jit(model)(0.0, values[:-1], Conditions(stimuli=values[-1:]))
    np.testing.assert_allclose(rates, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_names_its_genes_keeps_to_its_mask_and_can_be_saved(kind, tmp_path):
    model = random_model(kind, 0)
    moved = jax.tree.map(lambda x: x - 50 if eqx.is_inexact_array(x) else x, model)
    assert not np.asarray(moved.weight)[~MASK].any()
    assert all((getattr(moved, name, np.ones(1)) > 0).all() for name in ("decay", "alpha", "rate"))
    first = str(model).splitlines()[0]
    assert first.startswith("d lexA/dt = ") and "uvrA" in first and "recA" not in first
    write_tree(model, tmp_path / "model")
    assert eqx.tree_equal(read_tree(tmp_path / "model"), model)


def test_constant_factors_are_folded_into_the_rates():
    model = gj.SSystem([3.0], [[0.0], [2.0]], [1.0], [[1.0], [-1.0]], constants=[0.5])
    np.testing.assert_allclose([model.alpha[0], model.beta[0]], [0.75, 2.0])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gj.Vohradsky(np.eye(2), decay=-1), "decay must not be negative"),
        (lambda: gj.Vohradsky(np.ones((3, 2))), "a row per regulator"),
        (lambda: gj.Linear([[np.nan]]), "must be finite"),
        (lambda: gj.Linear(np.eye(2), genes=["a", "a"]), "2 distinct gene names"),
        (lambda: gj.Units(scale=0), "must be positive"),
    ],
)
def test_impossible_parameters_are_refused(make, message):
    with pytest.raises(gj.InputError, match=message):
        make()
