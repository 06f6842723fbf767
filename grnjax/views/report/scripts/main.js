// The page's state, which is a confidence and perhaps a chosen gene, and all that follows it.

const CHARTS_PER_PAGE = 6;
const MOST_MATCHES = 10;
const MOST_DRAWN = 8000;
const CROWDED = 400; // With more edges than this, a chosen gene is shown with its neighbours alone.

const report = JSON.parse(byId("payload").textContent);
const { genes, directed } = report;
const geneNumbers = new Map(genes.map((name, gene) => [name, gene]));
const edges = report.edges.score.map((score, row) => ({
  row,
  score,
  regulator: report.edges.regulator[row],
  target: report.edges.target[row],
  sign: report.edges.sign[row],
  called: report.edges.called[row],
}));
const calledCount = edges.filter((edge) => edge.called).length;

// `threshold` is the least score shown, or null for the called edges.
const state = { threshold: null, gene: null, alone: false, shown: [] };
const passes = (edge) => (state.threshold === null ? edge.called : edge.score >= state.threshold);
const isOwn = (edge) => edge.regulator === state.gene || edge.target === state.gene;

const geneLink = (gene) =>
  element(
    "button",
    { class: "gene", title: genes[gene], onclick: () => choose(gene) },
    genes[gene],
  );

/** A cell such as "A or B" or "A, B", cut into names and what stands between them. */
const partsOf = (text) => (geneNumbers.has(text) ? [text] : text.split(/(, | or | \+ | -> | → )/));

function linkGenes(value) {
  if (typeof value !== "string") return cellText(value);
  const link = (part) => (geneNumbers.has(part) ? geneLink(geneNumbers.get(part)) : part);
  return folded(value, partsOf(value).map(link));
}

const picture = new Picture(byId("picture"), genes, directed, choose);
const courses = new Courses(report.courses);
const edgeTable = new Table(byId("edge-table"), edgeColumns());
const furtherTables = report.tables.map(({ columns }, number) => {
  const linked = columns.map((column) => ({ ...column, show: linkGenes }));
  return new Table(byId(`table-${number}`), linked);
});

function edgeColumns() {
  const { regulator, target, score, sign, called } = report.edges;
  const named = (name, numbers) => ({
    name,
    values: numbers.map((gene) => genes[gene]),
    show: linkGenes,
  });
  const effects = sign.map((value) => effectOf(value, directed));
  return [
    named(directed ? "regulator" : "gene", regulator),
    { name: "sign", values: effects, show: (effect) => element("span", { class: effect }, effect) },
    named(directed ? "target" : "partner", target),
    { name: report.score_name, values: score },
    { name: "called", values: called },
    ...report.edge_columns,
  ];
}

// The slider runs over the logarithm of the number of edges, which suits scores of any scale.
const slider = byId("confidence");
const countAt = (position) => Math.round(edges.length ** (1 - position / slider.max));
const positionOf = (count) => slider.max * (1 - Math.log(count || 1) / Math.log(edges.length + 1));

function setThreshold(threshold) {
  state.threshold = threshold;
  state.shown = edges.filter(passes);
  if (threshold === null) slider.value = positionOf(calledCount);
  byId("only-called").setAttribute("aria-pressed", threshold === null);
  byId("shown").textContent = describeShown();
  showPicture();
  showDetails();
}

function describeShown() {
  const { shown, threshold } = state;
  let text = counted(shown.length, threshold === null ? "called edge" : "edge");
  if (threshold !== null) text += ` with ${report.score_name} ≥ ${rounded(threshold)}`;
  if (threshold === null && !calledCount) return text;
  if (report.score_name === "probability") {
    const wrong = shown.reduce((sum, edge) => sum + 1 - edge.score, 0);
    text += `; ${wrong < 1 ? "under 1" : `about ${whole(wrong)}`} expected to be false`;
  }
  return text;
}

function choose(gene) {
  const wasAlone = state.alone;
  state.gene = gene;
  state.alone = gene !== null && (wasAlone || state.shown.length > CROWDED);
  byId("search").value = gene === null ? "" : genes[gene];
  byId("matches").hidden = true;
  if (wasAlone || state.alone) showPicture();
  picture.highlight(gene);
  showDetails();
}

function showPicture() {
  let drawn = state.shown;
  if (state.alone) {
    const near = new Set(drawn.filter(isOwn).flatMap((edge) => [edge.regulator, edge.target]));
    drawn = drawn.filter((edge) => near.has(edge.regulator) && near.has(edge.target));
  }
  byId("no-edges").hidden = drawn.length > 0;
  const cut = `The best ${whole(MOST_DRAWN)} edges. Choose a gene to see all of its own.`;
  byId("picture-note").textContent = drawn.length > MOST_DRAWN ? cut : "";
  picture.show(drawn.slice(0, MOST_DRAWN));
}

function showDetails() {
  const listed = state.gene === null ? state.shown : state.shown.filter(isOwn);
  const note = state.gene === null ? "" : `The edges of ${genes[state.gene]}.`;
  edgeTable.show(
    listed.map((edge) => edge.row),
    note,
  );
  showPanel(listed);
  showCourses();
  furtherTables.forEach(showFurtherTable);
}

/** With a gene chosen, a table keeps the rows that name it, if there are any. */
function showFurtherTable(table) {
  const name = genes[state.gene];
  const all = [...(table.columns[0]?.values ?? []).keys()];
  const names = (value) => typeof value === "string" && partsOf(value).includes(name);
  const own = name
    ? all.filter((row) => table.columns.some(({ values }) => names(values[row])))
    : [];
  table.show(own.length ? own : all, own.length ? `The rows that name ${name}.` : "");
}

function showPanel(listed) {
  const { gene } = state;
  if (gene === null) {
    byId("panel").replaceChildren(...hubPanel(hubsOf(listed, directed), directed, geneLink));
    return;
  }
  const alone = element("input", { type: "checkbox" });
  alone.checked = state.alone;
  alone.onchange = () => {
    state.alone = alone.checked;
    showPicture();
  };
  const hidden = edges.filter((edge) => isOwn(edge) && !passes(edge));
  const clear = element("button", { onclick: () => choose(null) }, "All genes");
  byId("panel").replaceChildren(
    element("div", { class: "bar" }, element("h3", { class: "name" }, genes[gene]), clear),
    element("label", {}, alone, " Draw only its neighbours"),
    ...genePanel(gene, { shown: listed, hidden, ...factsOf(gene) }, directed, geneLink),
  );
}

/** The rows of a further table, as objects. */
function recordsOf(name) {
  const columns = report.tables.find((table) => table.name === name)?.columns ?? [];
  const record = (row) =>
    Object.fromEntries(columns.map(({ name, values }) => [name, values[row]]));
  return (columns[0]?.values ?? []).map((_, row) => record(row));
}

/** A gene's groups of regulators, and why its lack of regulators or targets may mean nothing. */
function factsOf(gene) {
  const silent = recordsOf("not_assessable").find((row) => row.regulator === genes[gene]);
  const asRegulator = silent ? `Not assessable: ${silent.reason}.` : "";
  return {
    groups: recordsOf("groups")
      .filter((row) => row.target === genes[gene])
      .map((row) => [linkGenes(row.regulators), row.probability]),
    asTarget: report.targets.includes(gene) ? "" : "Not tested: it was not taken as a target.",
    asRegulator: report.regulators.includes(gene)
      ? asRegulator
      : "Not tested: it is not a listed regulator.",
  };
}

const ORDERS = {
  "Hubs first": (list) => [...hubsOf(state.shown, directed).map((hub) => hub.gene), ...list],
  "By name": (list) => list.sort((a, b) => byName(genes[a], genes[b])),
  ...(courses.fit && {
    "Best fit first": (list) => byFit(list).reverse(),
    "Worst fit first": byFit,
  }),
};

function byFit(list) {
  return list
    .filter((gene) => courses.explainedOf(gene) !== null)
    .sort((a, b) => courses.explainedOf(a) - courses.explainedOf(b));
}

/** The genes to chart, in order, each with what it is to the chosen gene. */
function chartedGenes() {
  const { gene } = state;
  if (gene === null) {
    const ordered = ORDERS[byId("courses-order").value]([...courses.genes]);
    return new Map(ordered.map((other) => [other, ""]));
  }
  const roles = new Map([[gene, ""]]);
  const own = state.shown.filter(isOwn).sort((a, b) => (b.target === gene) - (a.target === gene));
  for (const edge of own) {
    const effect = effectOf(edge.sign, directed);
    const passive = { activates: "activated by", represses: "repressed by" }[effect] ?? "target of";
    const role = !directed ? "linked to" : edge.target === gene ? effect : passive;
    const partner = partnerOf(gene, edge);
    if (!roles.has(partner)) roles.set(partner, `${role} ${shortened(genes[gene], 14)}`);
  }
  return roles;
}

function showCourses() {
  const host = byId("charts");
  const charted = [...chartedGenes()].filter(([gene]) => courses.rows.has(gene));
  const row = ([gene, role], place, page) => {
    const explained = courses.explainedOf(gene);
    const notes = [
      role,
      explained === null ? "" : `R² ${explained < 0 ? "< 0" : explained.toFixed(2)}`,
    ];
    const small = notes.map((note) => element("small", {}, note));
    const label = element("div", { class: "label" }, geneLink(gene), ...small);
    const chart = courses.chart(gene, host.clientWidth, place === 0, place === page.length - 1);
    return element("div", { class: "course" }, label, chart);
  };
  paginate(host, charted, CHARTS_PER_PAGE, (page) => element("div", {}, ...page.map(row)));
  byId("courses-order").hidden = state.gene !== null;
  const title =
    state.gene === null ? "All genes" : `${genes[state.gene]}, and the genes joined to it`;
  const wide = host.firstChild.scrollWidth > host.clientWidth;
  byId("courses-title").textContent = wide ? `${title}. Scroll sideways for more series.` : title;
}

/** The genes whose names hold the text: an exact match first, then the shortest names. */
function matchesOf(text) {
  const wanted = text.trim().toLowerCase();
  const rank = (gene) => (genes[gene] === text ? -1 : genes[gene].length);
  return [...genes.keys()]
    .filter((gene) => genes[gene].toLowerCase().includes(wanted))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MOST_MATCHES);
}

function listenToSearch(search, list) {
  search.oninput = () => {
    if (!search.value) return choose(null);
    const items = matchesOf(search.value).map((gene) => element("li", {}, geneLink(gene)));
    list.replaceChildren(...(items.length ? items : [element("li", {}, "No such gene")]));
    list.hidden = false;
  };
  search.onkeydown = ({ key }) => {
    if (key === "Enter" && search.value) list.querySelector("button")?.click();
  };
  document.addEventListener("click", () => (list.hidden = true));
}

listenToSearch(byId("search"), byId("matches"));
slider.disabled = !edges.length;
slider.oninput = () => setThreshold(edges[countAt(slider.value) - 1].score);
byId("only-called").onclick = () => setThreshold(null);
byId("zoom-in").onclick = () => picture.zoom(1.5);
byId("zoom-out").onclick = () => picture.zoom(1 / 1.5);
byId("zoom-fit").onclick = () => picture.fit();
byId("save-picture").onclick = () => picture.save();
byId("courses-order").append(...Object.keys(ORDERS).map((name) => element("option", {}, name)));
byId("courses-order").onchange = showCourses;
addEventListener("resize", showCourses);

// When nothing is called, the best few edges, dashed, say more than an empty picture.
const opening = calledCount || !edges.length ? 0 : Math.min(edges.length, 20, genes.length);
if (opening) slider.value = positionOf(opening);
setThreshold(opening ? edges[opening - 1].score : null);
