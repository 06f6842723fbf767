// The result that the page holds. A gene is its number in `names`.

const report = JSON.parse(byId("payload").textContent);
const { names, identifiers, directed } = report;
const hasEdges = report.untested !== null;

const unpacked = ({ values, labels, ...column }) => ({
  ...column,
  values: labels ? values.map((code) => labels[code] ?? null) : values,
});
const edgeColumns = report.edges.map(unpacked);
const tables = report.tables.map((table) => ({ ...table, columns: table.columns.map(unpacked) }));

const columnOf = (columns, name) => columns.find((column) => column.name === name);
const recordAt = (columns, row) =>
  Object.fromEntries(columns.map(({ name, values }) => [name, values[row]]));

/** The rows of a table in which a column has a value that is `wanted`, as objects. */
function recordsOf(table, column, wanted) {
  const { columns = [] } = tables.find(({ name }) => name === table) ?? {};
  const { values = [] } = columnOf(columns, column) ?? {};
  return values.flatMap((value, row) => (wanted(value) ? [recordAt(columns, row)] : []));
}

const [scores, signs, calls] = ["score", "sign", "called"].map(
  (name) => columnOf(edgeColumns, name).values,
);
const edges = scores.map((score, row) => ({
  row,
  score,
  regulator: report.ends[0][row],
  target: report.ends[1][row],
  sign: signs[row],
  called: calls[row],
}));
const touches = (gene, edge) => edge.regulator === gene || edge.target === gene;
const edgesOf = (gene) => edges.filter((edge) => touches(gene, edge));
const partnerOf = (gene, edge) => (edge.target === gene ? edge.regulator : edge.target);

const geneNumbers = new Map();
for (const list of [names, identifiers]) {
  list.forEach((name, gene) => name && !geneNumbers.has(name) && geneNumbers.set(name, gene));
}
const isNamed = (gene) => (text) => text === names[gene] || (text && text === identifiers[gene]);

/** A cell such as "A or B" or "A, B", cut into names and what stands between them. */
const partsOf = (text) =>
  geneNumbers.has(text) ? [text] : text.split(/(, | or | \+ | -> | → | and (?=[\d,]+ more$))/);

const VERBS = directed
  ? { "+": "activates", "-": "represses", "": "regulates" }
  : { "+": "moves with", "-": "moves against", "": "linked" };
const effectOf = (sign) => VERBS[sign];

/** The samples in which each gene was knocked out or otherwise perturbed. */
const perturbed = d3.rollup(
  report.perturbed,
  (pairs) => new Set(pairs.map(([sample]) => sample)),
  ([, gene]) => gene,
);

const SIGN_NAMES = { "+": "activates", "-": "represses", "": "unsigned" };
const signColour = (sign) => colour(SIGN_NAMES[sign]);

const timeLabel = report.time_unit ? `time (${report.time_unit})` : "time";
const atTime = (time) =>
  report.time_unit ? `${rounded(time)} ${report.time_unit}` : `time ${rounded(time)}`;

const GAP = 255;

/** Reads numbers that were packed as a byte each, from 0 to 254 over their row's range. */
function unpacker(text, columns) {
  const bytes = atob(text);
  return (row, column) => {
    const step = bytes.charCodeAt(row * columns + column);
    return step === GAP ? null : step / (GAP - 1);
  };
}
