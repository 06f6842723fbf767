// The figures, the regulators' views, the tables and the charts, each in its part of the page.

const CHARTS_PER_PAGE = 5;
const CHART_LABEL = 170;
const CAPTIONS = {
  activities:
    "The drivers' activities: the log2 change in the production of a typical target that responds.",
  changes: "The surest large rises and falls, in the order of their onset.",
  self_check:
    "The run's check of itself: each gene's known regulators were hidden, and sought again. " +
    "The data add something only where their evidence beats ranking by the number of known targets.",
};
const HOMES = {
  changes: ["changes", "modules"],
  regulators: ["drivers", "dependents"],
  edges: ["groups", "edits"],
  trust: ["self_check", "reproducibility", "hub_reproducibility"],
  next: ["suggestions"],
};

const views = new Map(
  report.views.list.map(([gene, roles, sentences, rows]) => [gene, { roles, sentences, rows }]),
);
const viewColumns = d3.sum(report.views.blocks, ([, times]) => times.length);
const viewShare = unpacker(report.views.values, viewColumns);

function showRegulator() {
  if (!views.size) return;
  const regulator = Number(byId("regulator").value);
  const { sentences, rows } = views.get(regulator);
  const { genes, groups, limits, blocks, label } = report.views;
  const valueAt = (place, column) => {
    const share = viewShare(place, column);
    return share === null ? null : (2 * share - 1) * limits[place];
  };
  const figure = {
    kind: "HeatMap",
    rows: rows.map(([place, group, note]) => [
      genes[place],
      names[genes[place]],
      groups[group],
      note,
    ]),
    values: rows.map(([place]) => d3.range(viewColumns).map((column) => valueAt(place, column))),
    blocks,
    label,
  };
  const chooseRow = (gene) => {
    const joins = (edge) =>
      (directed ? edge.regulator === regulator : true) && partnerOf(regulator, edge) === gene;
    const edge = edgesOf(regulator).find(joins);
    choose(edge ? { edge } : { gene }, { keepsView: true });
  };
  const caption = hasEdges ? `Beside a target stand its edge's sign and ${report.score_name}.` : "";
  byId("regulator-summary").textContent = sentences.join(" ");
  showFigure(byId("regulator-figure"), figure, `regulator-${names[regulator]}`, caption, chooseRow);
}

function showFigures() {
  for (const [name, figure] of Object.entries(report.figures)) {
    const bands = figure.kind === "Lines" ? " Bands are 95% intervals." : "";
    const gaps = figure.kind === "HeatMap" && figure.values.flat().includes(null);
    const dash = ` A dash: ${name === "changes" ? "not tested" : "no driver in that condition"}.`;
    const caption = CAPTIONS[name] + bands + (gaps ? dash : "");
    showFigure(byId(`${name}-figure`), figure, name, caption, (gene) => choose({ gene }));
  }
  showRegulator();
}

function edgeTableColumns() {
  const named = (name, meaning, ends) => ({
    name,
    meaning,
    values: ends.map((gene) => names[gene]),
    show: (_, row) => geneLink(ends[row]),
  });
  const [score, , ...rest] = edgeColumns;
  return [
    named(directed ? "regulator" : "gene", directed && "The gene that acts.", report.ends[0]),
    {
      name: "edge",
      meaning: "The edge's sign, if the data give one. Choose it to see the evidence.",
      values: signs.map(effectOf),
      show: (_, row) => edgeLink(edges[row]),
    },
    named(directed ? "target" : "partner", directed && "The gene acted on.", report.ends[1]),
    { ...score, name: report.score_name },
    ...rest,
  ];
}

const edgeTable = new Table(byId("edge-table"), edgeTableColumns());

const furtherTables = tables.map(({ name, title, caption, columns }, number) => {
  const host = element("div", { class: "card", id: `table-${number}` });
  const home = byId(Object.keys(HOMES).find((id) => HOMES[id].includes(name)) ?? "more");
  const repeats = home.querySelector("h2").textContent === title;
  const about = [!repeats && element("h3", {}, title), element("p", { class: "caption" }, caption)];
  home.append(element("div", { class: "further" }, about, host));
  return new Table(
    host,
    columns.map((column) => ({ ...column, show: linkGenes })),
  );
});

/** With a gene chosen, a table keeps the rows that name it, if there are any. */
function showFurtherTable(table, gene) {
  const all = d3.range(table.columns[0]?.values.length ?? 0);
  const own = [names[gene], identifiers[gene]].filter(Boolean);
  const holds = (value) =>
    typeof value === "string" &&
    own.some((name) => value.includes(name) && partsOf(value).includes(name));
  const rows = own.length
    ? all.filter((row) => table.columns.some(({ values }) => holds(values[row])))
    : [];
  table.show(rows.length ? rows : all, rows.length ? `The rows that name ${names[gene]}.` : "");
}

const byFit = (list) =>
  d3.sort(
    list.filter((gene) => courses.fit.explained(gene) !== null),
    courses.fit.explained,
  );

const ORDERS = {
  "Regulators and changed genes first": (list) => [
    ...[...views.keys()].slice(0, CHARTS_PER_PAGE),
    ...(report.figures.changes?.rows.map(([gene]) => gene) ?? []),
    ...list,
  ],
  "By name": (list) => list.sort((a, b) => byName(names[a], names[b])),
  ...(courses.fit.rows.size && {
    "Best fit first": (list) => byFit(list).reverse(),
    "Worst fit first": byFit,
  }),
};

/** The genes to chart, in order, each with what it is to the chosen gene. */
function chartedGenes(gene, own) {
  if (gene === undefined) {
    const ordered = ORDERS[byId("courses-order").value]([...courses.genes]);
    return new Map(ordered.map((other) => [other, ""]));
  }
  const roles = new Map([[gene, ""]]);
  for (const edge of d3.sort(own, (one) => one.target !== gene)) {
    const effect = effectOf(edge.sign);
    const passive = { activates: "activated by", represses: "repressed by" }[effect] ?? "target of";
    const role = !directed ? "linked to" : edge.target === gene ? effect : passive;
    const [partner, doubt] = [partnerOf(gene, edge), edge.called ? "" : " (not called)"];
    if (!roles.has(partner)) roles.set(partner, `${role} ${names[gene]}${doubt}`);
  }
  return roles;
}

const regulated = new Set(edges.filter((edge) => edge.called).map((edge) => edge.target));

function showCourses(gene, own) {
  const host = byId("charts");
  const charted = [...chartedGenes(gene, own)].filter(([other]) => courses.has(other));
  const room = host.clientWidth - (host.clientWidth > 600 ? CHART_LABEL : 0);
  const row = ([other, role]) => {
    const fit = courses.describeFit(other);
    const alone = fit && directed && !regulated.has(other) && "no called regulator";
    const notes = [role, fit, alone].filter(Boolean).map((note) => element("small", {}, note));
    const about = element("div", { class: "label" }, geneLink(other), notes);
    return element("div", { class: "course" }, about, courses.chart(other, room));
  };
  const page = (rows) =>
    element("div", {}, courses.key(rows.map(([other]) => other)), rows.map(row));
  paginate(host, charted, CHARTS_PER_PAGE, page);
  byId("courses-order").hidden = gene !== undefined;
  const title = gene === undefined ? "All genes" : `${names[gene]} and the genes joined to it`;
  byId("courses-title").textContent = `${title}, as ${courses.unit}`;
}

/** Puts the first figure beside the answers, and drops the parts that this result lacks. */
function arrangePage() {
  const present = [...Object.keys(report.figures), ...(hasEdges ? ["network"] : [])];
  for (const name of [...Object.keys(CAPTIONS), "network"]) {
    byId(`${name}-figure`).hidden = !present.includes(name);
  }
  const lead = ["activities", "network", "changes"].find((name) => present.includes(name));
  if (lead) byId("lead").append(byId(`${lead}-figure`));
  byId("table-slider").hidden = lead !== "network";
  byId("regulator-card").hidden = !views.size;
  byId("edges").hidden = !hasEdges;
  for (const id of ["changes", "regulators", "next", "more"]) {
    byId(id).hidden = !byId(id).querySelector(":scope > :not(h2, [hidden], p:empty)");
  }
  for (const anchor of document.querySelectorAll("#answers a")) {
    if (document.querySelector(anchor.hash).hidden) anchor.removeAttribute("href");
  }
  const sections = [...document.querySelectorAll("section:not([hidden])")];
  const links = sections.map(({ id, dataset }) => element("a", { href: `#${id}` }, dataset.link));
  byId("links").append(...links);
  const option = ([gene, { roles }]) =>
    element("option", { value: gene }, names[gene], roles && `: ${roles}`);
  byId("regulator").append(...[...views].map(option));
  byId("courses-order").append(...Object.keys(ORDERS).map((name) => element("option", {}, name)));
}
