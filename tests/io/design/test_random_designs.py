"""Random designs in random layouts are read back exactly, or refused with a way out."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

import grnjax as gj

GENES = ["FOS", "JUN", "EGR1", "ATF3"]
CONDITIONS = [
    ("WT", "KO"),
    ("ctrl", "LPS", "IFNg"),
    ("mock", "CoV"),
    ("Th1", "Th2"),
    ("M0", "M1", "M2"),
    ("0mM", "50mM", "150mM"),
    ("LD", "SD"),
    ("DMSO", "dex10", "dex100"),
    ("Col0", "cry1", "cry2"),
    ("norm", "hyp"),
    ("heat",),
    ("",),
]
SCHEDULES = [
    (0, 30, 60, 120),
    (0, 15, 90, 240, 1440),
    (-30, 0, 30, 60),
    (120, 360, 720),
    (0, 5, 10),
]
TIMES = [
    lambda minutes: f"{minutes}min",
    lambda minutes: f"{minutes}m",
    lambda minutes: f"T{minutes}min",
    lambda minutes: f"{minutes // 60}h" if minutes % 60 == 0 else f"{minutes}min",
    lambda minutes: f"{minutes / 60:g}hr" if minutes % 15 == 0 else f"{minutes}min",
]
REPLICATES = ["rep{}", "R{}", "{}", "Rep_{}", "bio_rep{}", "letter"]
DECORATIONS = ["{}"] * 3 + [
    "bam/{}.sorted.bam",
    "{}Aligned.out.bam",
    "{}_S{n}_L001",
    "LIB{n:05}_{}",
]


def pick(random, options):
    return options[random.integers(len(options))]


def draw_design(random):
    """A row for each sample, with levels that tell which it is."""
    conditions, times = pick(random, CONDITIONS), pick(random, SCHEDULES)
    index = pd.MultiIndex.from_product(
        [conditions, times, range(1, random.integers(2, 5))], names=["c", "t", "r"]
    )
    design = index.to_frame(index=False)
    if design["r"].max() > 1 and random.random() < 0.3:
        design = design.drop(random.integers(len(design)))
    order = pick(random, [["c", "t", "r"], ["t", "c", "r"], ["r", "c", "t"]])
    design = design.sort_values(order, kind="stable", ignore_index=True)
    noise = random.lognormal(0, 0.3, (len(design), len(GENES)))
    return design, pd.DataFrame(([30, 200, 1500, 9000] * noise).round(3), columns=GENES)


def spell_names(random, design):
    time, mark = pick(random, TIMES), pick(random, REPLICATES)
    separator, decoration = pick(random, "___ -."), pick(random, DECORATIONS)
    order = pick(
        random, ["ctr", "ctr", "tcr"] + ["crt", "rct"] * (mark != "letter" and separator != ".")
    )
    names = []
    for number, (c, t, r) in enumerate(design.itertuples(index=False), 1):
        label = "ABC"[r - 1] if mark == "letter" else mark.format(r)
        parts = {"c": c, "t": time(t), "r": label * bool(design["r"].max() > 1)}
        name = separator.join(filter(None, (parts[part] for part in order)))
        names.append(decoration.format(name, n=number))
    return names


def spell_columns(random, design):
    """The design under headings that grnjax may or may not know, among columns of no interest."""
    style, minutes = random.integers(5), design["t"]
    columns = [
        {"time": minutes.map(pick(random, TIMES))},
        {"Time (min)": minutes},
        {"timepoint": minutes, "time_unit": "min"},
        {"time": "T" + (minutes.rank(method="dense").astype(int)).astype(str), "minutes": minutes},
        {"time point": [f"{abs(t)} min {'before' if t < 0 else 'after'} LPS" for t in minutes]},
    ][style]
    if any(design["c"]):
        columns[pick(random, ["condition", "genotype", "Treatment", "regime", "cell_type"])] = (
            design["c"]
        )
    columns |= pick(
        random,
        [
            {"replicate": design["r"]},
            {"Rep": "R" + design["r"].astype(str)},
            {"mouse": 100 + design.index},
        ],
    )
    remarks = {"organism": "mouse", "lane": "L" + (design.index % 2 + 1).astype(str), "RIN": "high"}
    return pd.DataFrame(
        columns | {h: cells for h, cells in remarks.items() if random.random() < 0.3}
    )


def by_names(random, design, levels):
    table = levels.set_axis(spell_names(random, design)).T.rename_axis("gene")
    extras = pick(random, [[], ["logFC", "t", "P.Value", "B"], ["baseMean", "padj"], ["Length"]])
    return table.assign(**{heading: random.random(len(GENES)) for heading in extras}), None


def by_sheet(random, design, levels):
    stem = pick(random, ["S", "SRR100"])
    names = [f"{stem}{row + 1}" for row in design.index]
    sheet = spell_columns(random, design).assign(**{pick(random, ["sample", "Run", "id"]): names})
    return levels.set_axis(names).T, sheet.sample(frac=1, random_state=random)


def by_columns(random, design, levels):
    return pd.concat([spell_columns(random, design), levels], axis=1), None


def long(random, design, levels):
    about = pick(
        random, [spell_columns, lambda *both: pd.DataFrame({"sample": spell_names(*both)})]
    )
    about, value = about(random, design), pick(random, ["value", "TPM", "mean", "luminescence"])
    table = pd.concat([about, levels], axis=1).melt(list(about), GENES, "gene", value)
    return table.assign(**pick(random, [{}, {"sd": table[value] / 7}, {"padj": 0.5}])), None


LAYOUTS = [by_names, by_names, by_sheet, by_columns, long]


def grouping(data, levels):
    """For each series, the minute of each of the design's rows."""
    rows = {tuple(row): number for number, row in enumerate(levels.to_numpy())}
    minutes = {"min": 1, "h": 60}[data.time_unit]
    assert data.genes == tuple(GENES)
    assert not len(data.steady)
    return {
        frozenset(
            (rows[tuple(data.levels[sample])], round(time * minutes, 6))
            for sample, time in zip(series.samples, series.times, strict=True)
        )
        for series in data.series
    }


def read_back(seed, folder):
    """The refusal, if any, whose sheet must give the design once it is corrected."""
    random = np.random.default_rng(seed)
    design, levels = draw_design(random)
    table, sheet = pick(random, LAYOUTS)(random, design, levels)
    path, written = folder / f"{seed}.csv", folder / f"{seed}.samples.csv"
    table.to_csv(path, index=table.index.dtype.kind != "i")
    truth = defaultdict(set)
    for row, (condition, time, _) in enumerate(design.itertuples(index=False)):
        truth[condition].add((row, time))
    truth, refusal = set(map(frozenset, truth.values())), None
    try:
        assert grouping(gj.read(path, samples=sheet, write_samples=written), levels) == truth
    except gj.InputError as error:
        refusal = str(error)
        assert f"--samples {written}" in refusal
        corrected = pd.read_csv(written, dtype=str)[["sample"]]
        corrected.assign(minutes=design["t"], condition=design["c"]).to_csv(written, index=False)
    assert grouping(gj.read(path, samples=written), levels) == truth
    return refusal


@pytest.mark.parametrize("first", range(0, 90, 30))
def test_random_designs_are_read_exactly_or_refused_with_a_sheet(tmp_path, first):
    refusals = [read_back(seed, tmp_path) for seed in range(first, first + 30)]
    assert sum(map(bool, refusals)) <= 4
