"""Models made from lists of edges, against the same models made from matrices."""

import tracemalloc

import equinox as eqx
import jax
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import grnjax as gj
from grnjax.io.saved.file import read_tree, write_tree
from grnjax.models.conditions import Conditions

GENES, STIMULI = ("lexA", "recA", "uvrA"), ("uv",)
PAIRS = np.array([(3, 1), (0, 0), (2, 0), (0, 1), (1, 2)])
VALUES = np.array([0.7, 0.2, 1.5, 0.4, 2.0])
# Each kind's arguments, given its parameter on the edges and a diagonal of ones.
KINDS = {
    gj.Vohradsky: lambda w, own: (w, -0.5, 2.0),
    gj.Linear: lambda w, own: (w, 0.5),
    gj.Hill: lambda w, own: (w, 0.8, 1.5, 2.0, 1.0, 3.0),
    gj.SSystem: lambda w, own: (2.0, w, 1.0, own),
}
each_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)


def network(genes, edges):
    rng = np.random.default_rng(0)
    pairs = np.unique(rng.integers(genes, size=(edges, 2)), axis=0)
    return rng.permutation(pairs), rng.uniform(0.1, 0.5, len(pairs))


@each_kind
def test_every_way_to_give_the_edges_makes_the_same_model(kind, tmp_path, x64):
    names, own = {"genes": GENES, "stimuli": STIMULI}, np.eye(4, 3)
    matrix = sparse.coo_array((VALUES, PAIRS.T), (4, 3))
    full, named = matrix.toarray(), np.array(GENES + STIMULI)[PAIRS]
    mask = (full != 0, own) if kind is gj.SSystem else full != 0
    masks = tuple(map(sparse.csr_array, mask)) if kind is gj.SSystem else sparse.csr_array(mask)
    dense = kind(*KINDS[kind](full, own), mask=mask, **names)
    table = pd.DataFrame(named, columns=["regulator", "target"])
    models = [
        *(kind.from_edges(e, *KINDS[kind](VALUES, 1), **names) for e in (PAIRS, named, table)),
        kind(*KINDS[kind](matrix.tocsc(), sparse.csr_array(own)), **names),
        kind(*KINDS[kind](full, own), mask=masks, **names),
    ]
    point = 0.0, np.linspace(0.3, 2, len(dense.states)), Conditions(np.ones(3) / 2, np.ones(1))
    for model in models:
        assert all(leaf.ndim == 1 for leaf in jax.tree.leaves(model))
        np.testing.assert_allclose(model.weight, dense.weight)
        np.testing.assert_allclose(eqx.filter_jit(model)(*point), eqx.filter_jit(dense)(*point))
        assert sorted(str(model).split()) == sorted(str(dense).split())
        write_tree(model, tmp_path / "model")
        assert eqx.tree_equal(read_tree(tmp_path / "model"), model)


def test_the_genes_are_those_that_the_edges_name_and_parameters_keep_their_order():
    model = gj.Vohradsky.from_edges([("uv", "b"), ("b", "a")], [1.0, -2.0], stimuli=["uv"])
    assert model.genes == ("b", "a")
    assert model.free_weight.tolist() == [1, -2]
    assert model.weight.tolist() == [[0, -2], [0, 0], [1, 0]]
    product = gj.Polynomial.from_edges([(2, 2)], -1, [0, 0, 1], [(0, 1, 2)], 0.5)
    assert str(product).splitlines()[2] == "d G3/dt = -1 * G3 + 1 + 0.5 * G1 * G2"
    assert gj.Hill.from_edges([], 2.0, genes=2)(0.0, np.zeros(2)).tolist() == [1, 1]


@each_kind
def test_making_printing_and_saving_a_large_model_needs_no_matrix(kind, tmp_path):
    pairs, values = network(3000, 3000)
    tracemalloc.start()
    try:
        model = kind.from_edges(pairs, *KINDS[kind](values, 1), genes=3000)
        assert str(model).count("\n") == len(model.states) - 1
        write_tree(model, tmp_path / "model")
        assert tracemalloc.get_traced_memory()[1] < 3000**2
    finally:
        tracemalloc.stop()


def test_a_large_mask_costs_what_its_edges_do_and_keeps_its_matrix_of_parameters():
    pairs, values = network(600, 1200)
    weight = sparse.coo_array((values, pairs.T), (600, 600)).toarray()

    def loss(model):
        return gj.integrate(model, np.ones(600, "f4"), [0, 1], steps=4).levels.sum()

    masked = gj.Vohradsky(weight + 9 * (weight == 0), mask=weight != 0)
    np.testing.assert_array_equal(masked.weight, weight)
    assert "dot_general" not in str(eqx.filter_make_jaxpr(loss)(masked)[0])
    gradient = eqx.filter_jit(eqx.filter_grad(loss))
    expected = gradient(gj.Vohradsky(weight)).free_weight * (weight != 0)
    np.testing.assert_allclose(gradient(masked).free_weight, expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        ([(0, 1), (0, 1)], {}, "from G1 to G2 is listed twice"),
        ([(0, 2)], {"genes": 2}, "count from 0"),
        ([(-1, 0)], {"genes": 2}, "count from 0"),
        ([("a", "uv")], {"stimuli": ["uv"]}, "to one of the 1 genes"),
        ([("lexa", "recA")], {"genes": GENES}, "Did you mean 'lexA'"),
        ([(0, 1, 2)], {}, "pair for each edge"),
        ([(0.5, 1)], {}, "whole numbers"),
        ([(0, 1)], {"weight": [1, 2]}, r"expected \(1,\)"),
    ],
    ids=["twice", "beyond", "negative", "stimulus", "unknown", "triple", "float", "weights"],
)
def test_impossible_edges_are_refused(edges, options, message):
    with pytest.raises(gj.InputError, match=message):
        gj.Vohradsky.from_edges(edges, **{"weight": 1.0} | options)
