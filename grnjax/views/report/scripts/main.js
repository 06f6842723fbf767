// The page's state, which is how many edges are shown and what is chosen, and all that follows it.

const MOST_DRAWN = 5000;
const CROWDED = 400; // With more edges than this, a chosen gene is drawn with its own alone.
const OPENING = 20;
const SLIDER_STEPS = 60;

/** Some edges, best first, with the least score that is shown; null stands for the called ones. */
class Scope {
  constructor(list) {
    // When nothing is called, the best few edges, dashed, say more than an empty picture.
    const opening = list[Math.min(OPENING, names.length, list.length) - 1];
    this.list = list;
    this.hasCalls = list.some((edge) => edge.called);
    this.stops = stopsOf(list);
    const fitting = this.stops.findLast((stop) => stop >= opening.score) ?? this.stops[0];
    this.threshold = this.hasCalls ? null : (fitting ?? null);
  }

  get shown() {
    const { list, threshold } = this;
    return list.filter((edge) => (threshold === null ? edge.called : edge.score >= threshold));
  }
}

/** The slider's scores. Each shows more edges than the last, and all of them can be drawn. */
function stopsOf(list) {
  const growth = Math.min(list.length, MOST_DRAWN) ** (1 / SLIDER_STEPS);
  const stops = [];
  let last = 0;
  list.forEach(({ score }, place) => {
    const [count, next] = [place + 1, list[place + 1]];
    if (next?.score === score || (last && count > MOST_DRAWN)) return;
    if (count < last * growth && next) return;
    stops.push(score);
    last = count;
  });
  return stops;
}

const everything = new Scope(edges);
// `gene` narrows the tables and charts, and `edge` is shown in the panel in its place.
const state = { gene: undefined, edge: undefined, scope: everything, opener: null };
const picture = new Picture(byId("picture"), choose);
const sliders = document.querySelectorAll(".slider input");
const isOwn = (edge) => touches(state.gene, edge);

function setThreshold(threshold) {
  state.scope.threshold = threshold;
  showPicture();
  showListed();
}

function describeShown(shown) {
  const { threshold } = state.scope;
  let text = counted(shown.length, threshold === null ? "called edge" : "edge");
  if (state.scope !== everything) text += ` of ${names[state.gene]}`;
  if (threshold !== null) text += ` with ${report.score_name} ≥ ${rounded(threshold)}`;
  if (report.score_name === "probability" && shown.length) {
    const wrong = d3.sum(shown, (edge) => 1 - edge.score);
    text += `; ${wrong < 1 ? "under 1" : `about ${whole(wrong)}`} expected to be false`;
  }
  return text;
}

function showPicture() {
  const { scope, gene } = state;
  const { shown, stops, threshold } = scope;
  const least = shown.at(-1)?.score ?? Infinity;
  for (const slider of sliders) {
    Object.assign(slider, { max: stops.length - 1, disabled: stops.length < 2 });
    slider.value = stops.findLastIndex((stop) => stop >= least);
    slider.setAttribute("aria-valuetext", counted(shown.length, "edge"));
  }
  byId("only-called").hidden = !scope.hasCalls;
  byId("only-called").setAttribute("aria-pressed", threshold === null);
  byId("all-genes").hidden = scope === everything;
  byId("shown").textContent = describeShown(shown);
  byId("no-edges").hidden = shown.length > 0;
  byId("no-edges").textContent =
    gene === undefined ? "No edge was scored." : `This file holds no edge of ${names[gene]}.`;
  const cut = `The best ${whole(MOST_DRAWN)} edges. Choose a gene to see all of its own.`;
  const none = shown.length && !scope.hasCalls ? "None of these edges is called." : "";
  byId("picture-note").textContent = shown.length > MOST_DRAWN ? cut : none;
  picture.show(shown.slice(0, MOST_DRAWN));
}

const listedEdges = () =>
  state.scope.shown.filter((edge) => state.gene === undefined || isOwn(edge));

function showListed() {
  const listed = listedEdges();
  const note = state.gene === undefined ? "" : `The edges of ${names[state.gene]}.`;
  edgeTable.show(
    listed.map((edge) => edge.row),
    note,
  );
  showCourses(state.gene, listed);
}

function narrowTo(gene) {
  const before = state.scope;
  state.gene = gene;
  const { shown } = everything;
  const apart = gene !== undefined && (shown.length > CROWDED || !shown.some(isOwn));
  state.scope = apart ? new Scope(edgesOf(gene)) : everything;
  byId("search").value = names[gene] ?? "";
  if (state.scope !== before) showPicture();
  showListed();
  for (const table of furtherTables) showFurtherTable(table, gene);
}

/** Chooses a gene, an edge or nothing. The focus goes to the panel, and back when that closes. */
function choose({ gene, edge }, { keepsView = false } = {}) {
  const [panel, focused] = [byId("panel"), document.activeElement];
  const inPanel = panel.contains(focused);
  if (!inPanel) state.opener = [focused, focused.parentElement.closest("[id]") ?? document.body];
  const open = gene !== undefined || edge !== undefined;
  state.edge = edge;
  steadily(state.opener[1], () => {
    panel.hidden = !open;
    if (!edge) narrowTo(gene);
    if (views.has(gene) && !keepsView) byId("regulator").value = gene;
    showFigures();
  });
  picture.highlight({ gene: state.gene, edge });
  if (open) {
    showDetails(state);
    panel.scrollTop = 0;
    if (focused !== byId("search")) panel.focus({ preventScroll: true });
  } else if (inPanel) {
    successorOf(...state.opener).focus({ preventScroll: true });
  }
}

/** Makes a change without moving `anchor` on the screen, whatever shrinks or grows above it. */
function steadily(anchor, change) {
  const { top } = anchor.getBoundingClientRect();
  change();
  scrollBy(0, anchor.getBoundingClientRect().top - top);
}

function setPrinting(printing) {
  for (const table of [edgeTable, ...furtherTables]) table.setPrinting(printing);
  picture.finish();
}

arrangePage();
listenToSearch(byId("search"), byId("matches"));
for (const slider of sliders) {
  slider.oninput = () => setThreshold(state.scope.stops[slider.value]);
}
byId("only-called").onclick = () => setThreshold(null);
byId("all-genes").onclick = () => {
  choose({});
  byId("zoom-fit").focus({ preventScroll: true }); // since this button is gone
};
byId("zoom-in").onclick = () => picture.zoom(1.5);
byId("zoom-out").onclick = () => picture.zoom(1 / 1.5);
byId("zoom-fit").onclick = () => picture.fit();
byId("save-picture").onclick = () => {
  picture.finish();
  saveDrawing(picture.svg, "network");
};
byId("regulator").onchange = showRegulator;
byId("courses-order").onchange = showListed;
addEventListener("keydown", ({ key }) => key === "Escape" && choose({}));
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
let pageWidth = innerWidth;
addEventListener("resize", () => {
  // A phone's height changes with each scroll.
  if (pageWidth === (pageWidth = innerWidth)) return;
  showFigures();
  showCourses(state.gene, listedEdges());
  if (!byId("panel").hidden) showDetails(state);
});

showFigures();
showPicture();
narrowTo(undefined);
