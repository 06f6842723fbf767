"""Identifiers and symbols, from the table itself or from a map."""

import gzip
from io import StringIO

import numpy as np
import pandas as pd
import pytest

import grnjax as gj

A, B, C, D = IDS = [f"ENSG0000000{number}" for number in (1510, 2048, 3997, 4345)]
SYMBOLS = {A: "TP53", B: "BRCA1", C: "MYC"}
GENES = pd.DataFrame({"id": IDS, "symbol": [*SYMBOLS.values(), None]})
LEVELS = pd.DataFrame(
    [[1.5, 2.5, 9.5], [2.5, 2.0, 1.5], [3.5, 3.5, 3.5], [1.0, 4.5, 2.5]], columns=["0h", "1h", "2h"]
)


def table(genes=IDS):
    return LEVELS.set_axis(pd.Index(genes, name="gene"))


def rows(form, header=""):
    return header + "".join(form.format(*pair, n=n) for n, pair in enumerate(SYMBOLS.items(), 1))


MAPS = [
    rows("{0}\t{1}\n"),
    rows("{1},{0}\n"),
    rows("{0} {1}\n"),
    rows("{0}.12;{1}\n", "ensgene;symbol\n") + f"{D}.1;NA\n",
    rows("{0}\t{1}\tGene Expression\n"),
    rows("{0}\t{1}\n", "Exported in 2024\n\ngene_id\tgene_name\n") + f"{D}\n",
    rows("{0}\t{1}\n", "# from Ensembl\n") + f"{D}\t{D}\n{A}\tLFS1\n",
    rows('"{n}","{0}","{1}"\n', '"","ensembl_gene_id","hgnc_symbol"\n'),
    rows('"{0}"\t"{1}"\n', '"symbol"\n'),
    rows(
        "ENST0000090{n},protein {n} [Source:HGNC],{0},17,{1}-201,{1},protein_coding,7{n}00\n",
        "Transcript stable ID,Gene description,Gene stable ID,Chromosome/scaffold name,"
        "Transcript name,Gene name,Gene type,Gene start (bp)\n",
    ),
    rows('1\th\texon\t1\t9\t.\t+\t.\tgene_id "{0}.3"; gene_name "{1}";\n' * 2, "#!genome-build\n")
    + f'1\th\tgene\t1\t9\t.\t+\t.\tgene_id "{D}";\n',
]


@pytest.mark.parametrize("text", MAPS)
def test_every_form_of_a_map_gives_symbols_and_changes_no_gene(write, text):
    plain, named = gj.read(table()), gj.read(table(), names=write(text, "names.txt"))
    assert named.symbols == SYMBOLS
    assert named.genes == plain.genes == (A, B, D)
    np.testing.assert_array_equal(named.levels, plain.levels)

    by_symbol = gj.read(table([*SYMBOLS.values(), "FOS"]), names=write(text, "names.txt"))
    assert {key.split(".")[0]: name for key, name in by_symbol.symbols.items()} == SYMBOLS


def test_a_map_may_be_a_value_or_a_compressed_gtf(tmp_path):
    gtf = tmp_path / "genes.gtf.gz"
    gtf.write_bytes(gzip.compress(MAPS[-1].replace(".3", "").encode()))
    backwards = {symbol: key for key, symbol in SYMBOLS.items()}
    for names in gtf, SYMBOLS, backwards, GENES, GENES.set_index("symbol"), pd.Series(SYMBOLS):
        assert gj.read(gj.read(table()), names=names).symbols == SYMBOLS


def test_identifiers_are_spelt_with_the_versions_of_the_data():
    data = gj.read(table([f"{gene}.7" for gene in IDS]), names={f"{A}.2": "TP53", B: "TP53"})
    assert data.symbols == {f"{A}.7": "TP53", f"{B}.7": "TP53"}


def test_other_suffixes_tell_genes_apart():
    data = gj.read(table(["SPAC212.11", "SPAC212.12", "x", "y"]), names={"SPAC212.11": "tlh1"})
    assert data.symbols == {"SPAC212.11": "tlh1"}


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        (
            "ENSMUSG00000059552\tTrp53\n",
            "m.tsv",
            f"m.tsv has ENSMUSG00000059552, Trp53.*{A}.*--names",
        ),
        (rows("{0}\n"), "m.tsv", "no map of names"),
        (table().to_csv(), "m.csv", "no column with a second name"),
        ("1\th\tgene\t1\t9\t.\t+\t.\tID=g1;Name=TP53\n", "m.gff3", "not a GFF3"),
    ],
)
def test_a_map_that_does_not_fit_is_refused(write, text, name, cause):
    with pytest.raises(gj.InputError, match=cause):
        gj.read(table(), names=write(text, name))


@pytest.mark.parametrize(
    ("order", "genes"),
    [
        ("id symbol chr 0h 1h 2h", (A, B, D)),
        ("id 0h 1h 2h chr symbol", (A, B, D)),
        ("0h 1h 2h id symbol", (A, B, D)),
        ("symbol chr id 0h 1h 2h", ("TP53", "BRCA1")),
    ],
)
def test_a_wide_table_with_both_names_gives_symbols(write, order, genes):
    frame = GENES.join(LEVELS).assign(chr=["chr17", "chr1", "chr8", "chrX"])[order.split()]
    data = gj.read(write(frame.to_csv(index=False)))
    assert (data.genes, data.symbols) == (genes, SYMBOLS)


def test_annotations_are_not_taken_for_symbols():
    about = {
        "description": ["tumor protein", "DNA repair", "proto oncogene", "a subunit"],
        "locus": [f"chr1:{n}00-{n}99" for n in range(1, 5)],
        "entrez": [7157, 672, 4609, 2353],
        "family": ["p53", "RING", "bHLH", "bZIP"],
    }
    assert gj.read(table().assign(**about)).symbols == {}


def test_a_long_table_with_both_names_gives_symbols():
    genes = GENES.set_axis(["gene_id", "gene_name"], axis=1)
    data = gj.read(genes.join(LEVELS).melt(list(genes), var_name="time"))
    assert (data.genes, data.symbols) == ((A, B, D), SYMBOLS)


def test_a_cell_with_both_names_gives_its_symbol():
    genes = ["TP53|7157", "BRCA1|672", "MYC|4609", "?|100130426"]
    assert gj.read(table(genes)).symbols == dict(zip(genes, SYMBOLS.values(), strict=False))


def test_a_geo_data_set_gives_the_symbols_of_its_probes(write):
    subsets = "".join(
        f"^SUBSET = s{n}\n!subset_description = {n} h\n!subset_sample_id = GSM{n}\n"
        "!subset_type = time\n"
        for n in (1, 2)
    )
    levels = "ID_REF\tIDENTIFIER\tGSM1\tGSM2\n1007_s_at\tDDR1\t1.5\t2\n1053_at\tRFC2\t3\t1.5\n"
    data = gj.read(write(f"^DATASET = GDS1\n{subsets}!dataset_table_begin\n{levels}", "a.soft"))
    assert (data.genes, data.symbols) == (
        ("DDR1", "RFC2"),
        {"1007_s_at": "DDR1", "1053_at": "RFC2"},
    )


def test_an_anndata_gives_the_symbols_in_its_var():
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"time": [0, 1, 2]}, list("abc"))
    var = pd.DataFrame({"feature_name": pd.Categorical(GENES["symbol"])}, IDS)
    assert gj.read(anndata.AnnData(LEVELS.to_numpy().T, obs, var)).symbols == SYMBOLS
    var = pd.DataFrame({"gene_ids": IDS}, [*SYMBOLS.values(), D])
    assert gj.read(anndata.AnnData(LEVELS.to_numpy().T, obs, var)).symbols == SYMBOLS


def test_symbols_survive_joining_choosing_and_reading_again():
    whole = GENES.join(LEVELS)
    first, second = whole[:2], whole[1:].reset_index(drop=True)
    for options in {}, {"top": 1}, {"genes": [B]}:
        data = gj.read(first, second, **options)
        assert data.symbols == gj.read(data, top=1).symbols == SYMBOLS
    sheet = pd.read_csv(StringIO("sample,time\n0h,0\n1h,1\n2h,2\na,3\nb,4\nc,5\n"))
    second = second.set_axis(["id", "symbol", *"abc"], axis=1)
    assert gj.read(first, second, samples=sheet).symbols == SYMBOLS


def test_real_maps(data_folder):
    pho4, pombe = data_folder / "pho4", data_folder / "pombe_fission"
    data = gj.read(pho4 / "counts.tsv.gz", samples=pho4 / "samples.csv", names=pho4 / "symbols.tsv")
    assert (data.symbols["CAGL0M12639g"], data.symbols["CAGL0B02475g"]) == ("SEE1", "PHO84")
    data = gj.read(pombe / "counts.tsv.gz", names=pombe / "symbols.tsv")
    assert data.symbols["SPAC212.11"] == "tlh1"
    assert not {"gene", "SPAC212.09c"} & set(data.symbols)
    yeast = data_folder / "spellman"
    data = gj.read(yeast / "spellman.txt.gz", names=yeast / "SGD_features.tab.gz")
    assert data.symbols["YBR020W"] == "GAL1"


def test_a_gene_named_like_a_heading_does_not_cut_a_map(write):
    data = gj.read(table(["g1", "g2", "g3", "g4"]), names=write("g1,lexA\ng2,x\ng3,recA\n"))
    assert data.symbols == {"g1": "lexA", "g2": "x", "g3": "recA"}
