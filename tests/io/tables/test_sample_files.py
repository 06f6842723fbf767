"""A file for each sample, as salmon, kallisto, RSEM, STAR, featureCounts and HTSeq write them."""

import gzip
import shutil

import numpy as np
import pytest

import grnjax as gj

GENES = [f"gene{n}" for n in range(12)]
SAMPLES = [f"WT_{hours}h_rep{n}" for hours in (0, 2, 12) for n in (1, 2)]
COUNTS = np.random.default_rng(0).poisson(np.linspace(50, 900, 12), (6, 12))
STAR_TOP = "".join(f"N_{kind}\t9000\t9000\t9000\n" for kind in ("unmapped", "noFeature"))
# The path, the lines above, each gene's line and the lines below.
PROGRAMS = {
    "salmon": (
        "{}_quant/quant.sf",
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\n",
        "{0}\t1500\t1320.500\t7.123456\t{1}.000\n",
        "",
    ),
    "kallisto": (
        "kallisto/{}/abundance.tsv",
        "target_id\tlength\teff_length\test_counts\ttpm\n",
        "{0}\t1500\t1320.5\t{1}\t7.1\n",
        "",
    ),
    "RSEM": (
        "{}.genes.results",
        "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n",
        "{0}\tt1,t2\t1500.00\t1320.00\t{1}.00\t7.10\t3.20\n",
        "",
    ),
    "STAR, reverse": ("{}ReadsPerGene.out.tab", STAR_TOP, "{0}\t{2}\t3\t{1}\n", ""),
    "STAR, unstranded": ("{0}/{0}_ReadsPerGene.out.tab", STAR_TOP, "{0}\t{1}\t25\t27\n", ""),
    "featureCounts": (
        "{}.featureCounts.txt",
        "# Program:featureCounts v2.0\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tAligned.bam\n",
        "{0}\t1;1\t5;90\t50;200\t+;+\t157\t{1}\n",
        "",
    ),
    "HTSeq": ("{}.htseq.counts", "", "{0}\t{1}\n", "__no_feature\t90000\n__ambiguous\t70\n"),
    "HTSeq, old, from GEO": ("GSM77_{}.txt.gz", "", "{0}\t{1}\n", "no_feature\t90000\n"),
    "two columns": ("counts_{}.csv", "gene,count\n", "{0},{1}\n", ""),
}


def quantified(folder, program):
    path, above, line, below = PROGRAMS[program]
    files = [folder / "out" / path.format(sample) for sample in SAMPLES]
    for file, counts in zip(files, COUNTS, strict=True):
        lines = (line.format(*pair, pair[1] - 9) for pair in zip(GENES, counts, strict=True))
        content = (above + "".join(lines) + below).encode()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(gzip.compress(content) if file.suffix == ".gz" else content)
    return files


def assert_all_counts(data, samples=SAMPLES):
    assert (data.genes, data.scale) == (tuple(GENES), "counts")
    assert [series.times.tolist() for series in data.series] == [[0, 0, 2, 2, 12, 12]]
    rows = [data.samples.index(sample) for sample in samples]
    np.testing.assert_allclose((data.levels * data.size_factors[:, None])[rows], COUNTS)


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_folder_its_archive_and_its_files_give_the_counts(tmp_path, program):
    files = quantified(tmp_path, program)
    archive = shutil.make_archive(tmp_path / "out", "zip", tmp_path, "out")
    for source in tmp_path / "out", archive, files:
        assert_all_counts(gj.read(source))


@pytest.mark.parametrize("spelling", ["{}", "{}_quant", "{}_quant/quant.sf"])
def test_a_sheet_may_name_a_sample_by_its_folder_or_file(tmp_path, spelling):
    folders = [file.parent for file in quantified(tmp_path, "salmon")]
    names = [spelling.format(sample) for sample in SAMPLES]
    rows = (f"{name},{hours}\n" for name, hours in zip(names, [0, 0, 2, 2, 12, 12], strict=True))
    (sheet := tmp_path / "out" / "samples.csv").write_text("sample,time\n" + "".join(rows))
    for source in tmp_path / "out", folders:
        assert_all_counts(gj.read(source, samples=sheet), names)


def test_logs_pass_and_a_sample_without_a_result_is_named(tmp_path):
    for file in quantified(tmp_path, "salmon"):
        shutil.copy(file, file.with_name("quant.genes.sf"))
        file.write_text(file.read_text().replace("gene", "transcript"))
        (file.parent / "aux_info").mkdir()
        (file.parent / "aux_info" / "ambig_info.tsv").write_text("Unique\tAmbig\n1\t2\n3\t4\n")
    (tmp_path / "out" / "WT_6h_rep1_quant").mkdir()
    (tmp_path / "out" / "WT_6h_rep1_quant" / "cmd_info.json").write_text("{}")
    data = gj.read(tmp_path / "out")
    assert_all_counts(data)
    assert [note for note in data.notes if note.endswith("out: WT_6h_rep1_quant.")]


@pytest.mark.parametrize("program", ["salmon", "HTSeq"])
@pytest.mark.parametrize("kept", [0, 0.4, 0.7])
def test_a_file_that_is_cut_short_is_refused(tmp_path, program, kept):
    file = quantified(tmp_path, program)[3]
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    with pytest.raises(gj.InputError, match="WT_2h_rep2"):
        gj.read(tmp_path / "out")


def test_two_programs_are_not_mixed(tmp_path):
    quantified(tmp_path, "salmon"), quantified(tmp_path, "kallisto")
    with pytest.raises(gj.InputError, match="salmon, kallisto"):
        gj.read(tmp_path / "out")


def test_files_of_one_gene_each_stay_time_courses(write):
    data = gj.read([write(f"time,lexA\n0,1\n1,{n}\n2,4\n", f"{n}.csv") for n in (2, 3)])
    assert (data.genes, len(data.series)) == (("lexA",), 2)


def test_another_column_can_be_chosen(tmp_path):
    for number, file in enumerate(quantified(tmp_path, "kallisto")):
        file.write_text(file.read_text().replace("\t7.1\n", f"\t7.{number}\n"))
    data = gj.read(tmp_path / "out", values="tpm")
    assert (data.scale, data.levels.min(), data.levels.max()) == ("linear", 7.0, 7.5)
