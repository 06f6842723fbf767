"""Symbols and identifiers for outputs."""

import numpy as np

import grnjax as gj
from grnjax.data.gene_labels import labels

SYMBOLS = {"ENSG01.4": "MYC", "ENSG02": "FOS", "ENSG03": "FOS", "ENSG04": "NR3C1"}


def data(genes, symbols=SYMBOLS):
    return gj.Expression(np.ones((1, len(genes))), genes, (), symbols=symbols)


def test_data_without_symbols_have_no_identifiers():
    assert labels(data(["a", "b"], {}), ["b", "AP1"]) == (["b", "AP1"], None)


def test_identifiers_are_shown_as_symbols_and_kept():
    genes = ["ENSG01.4", "ENSG02", "ENSG03", "ENSG09"]
    assert labels(data(genes), [*genes, "NR3C1", "ENSG04.2", "AP1"]) == (
        ["MYC", "FOS", "FOS", "ENSG09", "NR3C1", "NR3C1", "AP1"],
        [*genes, "ENSG04", "ENSG04.2", ""],
    )


def test_symbols_are_given_their_identifiers():
    genes = ["MYC", "FOS", "JUN"]
    assert labels(data(genes), genes) == (genes, ["ENSG01.4", "ENSG02,ENSG03", ""])
