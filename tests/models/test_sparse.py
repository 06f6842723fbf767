"""Models made from lists of edges, against the same models made from matrices."""

import tracemalloc

import equinox as eqx
import jax
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.special import expit

import grnjax as gj
from grnjax.io.saved.file import read_tree, write_tree
from grnjax.models.conditions import Conditions
from grnjax.models.wiring import compacted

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
    gradient = eqx.filter_grad(lambda model: compacted(model)(0.0, np.ones(600)).sum())
    on = expit(weight.sum(0))
    expected = on * (1 - on) * (weight != 0)
    np.testing.assert_allclose(eqx.filter_jit(gradient)(masked).free_weight, expected, rtol=1e-5)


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


def test_a_large_steady_state_has_scipys_implicit_gradient_and_no_matrix(x64):
    genes, rng = 2000, np.random.default_rng(1)
    pairs, values = network(genes, 8000)
    values, decay = 5 * values * rng.choice([-1, 1], len(values)), rng.uniform(0.1, 3, genes)
    factor, wanted = 1.0 * (rng.random(genes) > 0.1), 1e-20 * rng.normal(size=genes)

    def loss(bias):
        model = gj.Vohradsky.from_edges(pairs, values, bias, decay, decay, genes=genes)
        levels = gj.steady_state(model, np.zeros(genes), perturbation=factor).levels
        return levels @ wanted, levels

    compiled = jax.jit(jax.grad(loss, has_aux=True)).lower(np.zeros(genes)).compile()
    assert compiled.memory_analysis().temp_size_in_bytes < 2 * genes**2
    gradient, levels = jax.device_get(compiled(np.zeros(genes)))
    weight = sparse.csc_array((values, pairs.T), (genes, genes))
    on = expit(levels @ weight)
    np.testing.assert_allclose(levels, factor * on, atol=1e-7)
    slope = factor * on * (1 - on)
    adjoint = spsolve(sparse.eye_array(genes) - weight @ sparse.diags_array(slope), wanted)
    np.testing.assert_allclose(gradient, adjoint * slope, atol=1e-28)


def test_a_large_stiff_model_is_solved_without_a_matrix(x64):
    # Each gene follows the first, at up to 100,000 times its pace.
    rate = np.append(1, np.geomspace(2, 1e5, 512))
    weight = sparse.lil_array(sparse.diags_array(-rate))
    weight[0, 1:] = rate[1:] - 1
    options = {"stiff": True, "tolerance": 1e-5, "autodiff": "forward"}
    solution = gj.integrate(gj.Linear(weight), np.ones(513), [0, 0.1], **options)
    assert solution.ok
    np.testing.assert_allclose(solution.levels[1], np.exp(-0.1), rtol=1e-4)
