"""Each regulator beside its known and new targets."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from grnjax.data.network import Network
from grnjax.errors import listing
from grnjax.views.figures import HeatMap, Row, Values, change_label, changed_blocks, spread
from grnjax.views.findings import at_time, driver_timing, timed_drivers
from grnjax.views.listed import TARGETS_OF_A_KIND
from grnjax.views.names import Names
from grnjax.views.summary import count, edge_verb
from grnjax.views.trust import score_text

ITSELF, ACTIVITY = "The regulator", "activity"
_MOST_CALLED = 25
_UNCALLED = 6
_MOST_CONDITIONS = 3


class _Edge(NamedTuple):
    target: int
    score: float
    sign: str
    called: bool
    known: bool


class Regulators:
    """What a result says of each regulator. Genes are numbers of `names`.

    Attributes:
        ranked: drivers, perturbed genes, look-alikes, then the others by their edges.
    """

    def __init__(self, network: Network, names: Names, edges: pd.DataFrame) -> None:
        """`edges` are those of the network that may be shown."""
        self.network, self.names, tables = network, names, network.tables
        self.changes, self.activities = tables.get("changes"), tables.get("activities")
        self.blocks = [] if self.changes is None else changed_blocks(self.changes)
        self.driving, self.resembled = defaultdict(list), defaultdict(list)
        if self.activities is not None:
            self.activities = self.activities.loc[self.activities["role"] != "other"]
            self.active = names.in_table(self.activities, "regulator")
            numbers = names.in_table(tables["drivers"], "regulator").tolist()
            for gene, row in zip(numbers, timed_drivers(tables).to_dict("records"), strict=True):
                self.driving[gene].append(row)
                for other in _named(names, row["look_alikes"]):
                    self.resembled[other].append(row)
        self.dependent: dict[int, pd.DataFrame] = {}
        if (dependents := tables.get("dependents")) is not None:
            dependents = dependents.assign(number=names.in_table(dependents, "gene"))
            for perturbed, own in dependents.groupby("perturbed", sort=False):
                for gene in _named(names, str(perturbed))[:1]:
                    self.dependent[gene] = own.loc[own["number"] != gene].drop_duplicates("number")
        self.edges = _by_regulator(network, edges)
        self.partner = "target" if network.directed else "partner"
        self.calls = Counter(network.data.index(network.called["regulator"]).tolist())
        by_edges = sorted(self.edges, key=lambda gene: -self.calls[gene])
        self.ranked = list(dict.fromkeys([*self.driving, *self.dependent, *self.resembled]))
        self.ranked = list(dict.fromkeys([*self.ranked, *by_edges]))

    def roles(self, gene: int) -> str:
        """A few words for a list of regulators."""
        roles = {
            "driver": gene in self.driving,
            "look-alike": gene in self.resembled and gene not in self.driving,
            "perturbed": gene in self.dependent,
            count(self.calls[gene], f"called {self.partner}"): self.calls[gene],
        }
        return ", ".join(role for role, holds in roles.items() if holds)

    def describe(self, gene: int) -> list[str]:
        name, unit = self.names.shown[gene], self.network.data.time_unit
        lines = [
            f"In {row['condition']}, {name} is a driver: {driver_timing(row, unit)}, with its "
            f"peak at {at_time(row['peak'], unit)} (FDR {row['fdr']:.1g}). "
            f"{row['responding']:,} of its {count(row['known_targets'], 'known target')} respond."
            + f" The data cannot tell it from {row['look_alikes']}."
            * bool(row["look_alikes"])
            for row in self.driving.get(gene, ())
        ]
        lines += [
            f"In {row['condition']}, the data cannot tell {name} from the driver "
            f"{row['regulator']}."
            for row in self.resembled.get(gene, ())
        ]
        if len(lines) > _MOST_CONDITIONS:
            rows = [*self.driving.get(gene, ()), *self.resembled.get(gene, ())][_MOST_CONDITIONS:]
            others = listing((row["condition"] for row in rows), 16)
            lines[_MOST_CONDITIONS:] = [f"It is also a driver or a look-alike in {others}."]
        if self.activities is not None and not lines:
            lines.append(f"{name} is not named as a driver.")
        if gene in self.dependent:
            genes = count(len(self.dependent[gene]), "gene")
            lines.append(f"Perturbing it changes {genes}, directly or not.")
        if gene in self.edges:
            called, own = self.calls[gene], self.edges[gene]
            line = f"It has {count(called, f'called {self.partner}')}"
            line = line if called else f"No {self.partner} is called"
            if called and "in_prior" in self.network.edges:
                line += f", of which the prior lists {sum(e.known for e in own if e.called):,}"
            lines.append(f"{line}.")
        return lines

    def rows(self, gene: int) -> list[Row]:
        """The regulator itself, then its targets by kind. A gene stands once."""
        measured = gene < len(self.network.data.genes)
        active = gene in self.driving or gene in self.resembled
        notes = [ACTIVITY] * active + ["mRNA"] * measured
        rows = [Row(gene, self.names.shown[gene], ITSELF, note) for note in notes if self.blocks]
        targets: dict[int, Row] = {}
        for target, group, note in self._targets(gene):
            targets.setdefault(target, Row(target, self.names.shown[target], group, note))
        groups = list(dict.fromkeys(row.group for row in targets.values()))
        return rows + sorted(targets.values(), key=lambda row: groups.index(row.group))

    def values(self, rows: Sequence[Row]) -> Values:
        """Each row's change, or its activity, at the times of `blocks`."""
        genes, places = np.unique(np.array([row.gene for row in rows], int), return_inverse=True)
        if self.changes is None:
            return np.empty((len(rows), 0))
        numbers = self.names.in_table(self.changes, "gene")
        values = spread(self.changes, numbers, "log2_change", genes, self.blocks)[places]
        if self.activities is not None:
            own = np.array([row.note == ACTIVITY for row in rows], bool)
            activity = spread(self.activities, self.active, "activity", genes, self.blocks)
            values[own] = activity[places[own]]
        return values

    @property
    def label(self) -> str:
        return "" if self.changes is None else change_label(self.changes)

    def figure(self, gene: int) -> HeatMap:
        rows = self.rows(gene)
        return HeatMap(rows, self.blocks, self.values(rows), self.label)

    def _targets(self, gene: int) -> Iterator[tuple[int, str, str]]:
        edges, directed = self.edges.get(gene, []), self.network.directed
        scored = {edge.target: edge for edge in edges}

        def note(edge: _Edge) -> str:
            return f"{edge_verb(edge.sign, directed)}, {score_text(self.network, edge.score)}"

        with_prior = "in_prior" in self.network.edges
        groups = {True: "Known targets, called", False: "New targets, called"}
        for known, group in (groups if with_prior else {False: f"Called {self.partner}s"}).items():
            called = [edge for edge in edges if edge.called and edge.known == known]
            yield from ((edge.target, group, note(edge)) for edge in called[:_MOST_CALLED])
        responded = [
            t for row in self.driving.get(gene, ()) for t in _named(self.names, row["targets"])
        ]
        for target in list(dict.fromkeys(responded))[:TARGETS_OF_A_KIND]:
            own = note(scored[target]) if target in scored else ""
            yield target, "Known targets that show its activity", own
        if gene in self.dependent:
            for row in self.dependent[gene].head(2 * TARGETS_OF_A_KIND).to_dict("records"):
                since = at_time(row["since"], self.network.data.time_unit)
                yield row["number"], "Genes that depend on it", f"from {since}"
        groups = {True: "Known targets, not called", False: "New candidates, not called"}
        most = TARGETS_OF_A_KIND if with_prior else _UNCALLED
        for known, group in (groups if with_prior else {False: "Next best, not called"}).items():
            best = [e for e in edges if not e.called and e.known == known and e.score != 0]
            yield from ((edge.target, group, note(edge)) for edge in best[:most])


def _named(names: Names, cell: str) -> list[int]:
    """The genes of a cell that holds one name, or several with commas."""
    return [gene for gene in names.of(names.split(cell)) if gene >= 0]


def _by_regulator(network: Network, edges: pd.DataFrame) -> dict[int, list[_Edge]]:
    """Each regulator's edges, best first. A link without direction belongs to both of its genes."""
    ends = [network.data.index(edges[end]).tolist() for end in ("regulator", "target")]
    known = edges["in_prior"].tolist() if "in_prior" in edges else [False] * len(edges)
    facts = zip(*(edges[name].tolist() for name in ("score", "sign", "called")), known, strict=True)
    found = defaultdict(list)
    for regulator, target, own in zip(*ends, facts, strict=True):
        found[regulator].append(_Edge(target, *own))
        if not network.directed:
            found[target].append(_Edge(regulator, *own))
    return dict(found)
