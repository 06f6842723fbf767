// A laid-out network as SVG. Nodes carry their place in the picture as `px` and `py`.

const MOST_LABELS = 150;
const MOST_SHAPES = 600;

/** Two genes that regulate each other bend their edges to opposite sides, towards this point. */
function bendOf({ source, target, twoWay }) {
  const bend = twoWay ? 0.16 : 0;
  return [
    (source.px + target.px) / 2 - bend * (target.py - source.py),
    (source.py + target.py) / 2 + bend * (target.px - source.px),
  ];
}

/** The centre and the radius of a gene's edge to itself. */
function loopOf({ px, py, radius }) {
  const own = 0.6 * radius + 7;
  return [px, py - radius - 0.7 * own, own];
}

/** Adds an edge to `lines`, and to `heads` its arrow or, for a repression, its bar. */
function traceEdge(lines, heads, link, head) {
  const { source: from, target: to, edge, twoWay } = link;
  let tip, angle;
  if (from === to) {
    const [x, y, radius] = loopOf(from);
    const [start, end] = [0.65 * Math.PI, 2.2 * Math.PI];
    lines.moveTo(x + radius * Math.cos(start), y + radius * Math.sin(start));
    lines.arc(x, y, radius, start, end);
    tip = [x + radius * Math.cos(end), y + radius * Math.sin(end)];
    angle = end + 0.4 * Math.PI;
  } else {
    const [x, y] = bendOf(link);
    angle = Math.atan2(to.py - y, to.px - x);
    const gap = head ? to.radius + 0.4 * head : 0;
    tip = [to.px - gap * Math.cos(angle), to.py - gap * Math.sin(angle)];
    const inset = edge.sign === "-" ? 0 : 0.7 * head;
    lines.moveTo(from.px, from.py);
    const end = [tip[0] - inset * Math.cos(angle), tip[1] - inset * Math.sin(angle)];
    if (twoWay) lines.quadraticCurveTo(x, y, ...end);
    else lines.lineTo(...end);
  }
  if (!head) return;
  const bar = [
    [0, 0.6],
    [0, -0.6],
    [0.27, -0.6],
    [0.27, 0.6],
  ];
  const arrow = [
    [0, 0],
    [1, -0.42],
    [1, 0.42],
  ];
  const [cos, sin] = [head * Math.cos(angle), head * Math.sin(angle)];
  (edge.sign === "-" ? bar : arrow).forEach(([back, side], corner) => {
    const point = [tip[0] - back * cos - side * sin, tip[1] - back * sin + side * cos];
    if (corner) heads.lineTo(...point);
    else heads.moveTo(...point);
  });
}

/** Each item as a shape of its own, which an editor can move; or, for speed, those of a kind. */
const batches = (items, kindOf) =>
  items.length > MOST_SHAPES ? [...d3.group(items, kindOf).values()] : items.map((one) => [one]);

function drawEdges(links, { width, head, opacity }) {
  const colours = Object.fromEntries(["+", "-", ""].map((sign) => [sign, signColour(sign)]));
  const paths = batches(links, ({ edge }) => edge.sign + edge.called).flatMap((batch) => {
    const [lines, heads] = [d3.pathRound(1), d3.pathRound(1)];
    for (const link of batch) traceEdge(lines, heads, link, head);
    const { sign, called } = batch[0].edge;
    // Dashes are slow to draw, and cannot be seen on hairlines.
    const dashes = { "stroke-dasharray": called || width < 0.8 ? undefined : "4 3" };
    const alpha = opacity * (called ? 1 : 0.65);
    const line = { d: lines, fill: "none", stroke: colours[sign], "stroke-opacity": alpha };
    return [
      shape("path", { ...line, ...dashes }),
      head > 0 && shape("path", { d: heads, fill: colours[sign], "fill-opacity": alpha }),
    ];
  });
  return shape("g", { class: "edges", "stroke-width": width }, paths);
}

function drawNodes(nodes, chosen, opacity) {
  const [ink, highlight] = [colour("ink"), colour("chosen")];
  const faceOf = (node) => (node.gene === chosen ? highlight : node.regulates ? ink : "white");
  const paths = batches([...nodes].reverse(), faceOf).map((batch) => {
    const discs = d3.pathRound(3);
    for (const { px, py, radius } of batch) {
      discs.moveTo(px + radius, py);
      discs.arc(px, py, radius, 0, 2 * Math.PI);
    }
    const width = Math.min(1.2, batch[0].radius / 3);
    return shape("path", { d: discs, fill: faceOf(batch[0]), "stroke-width": width });
  });
  return shape("g", { stroke: ink, "fill-opacity": opacity, "stroke-opacity": opacity }, paths);
}

const SIDES = [2, 0, 4, 6, 1, 3, 5, 7].map((eighth) => (eighth * Math.PI) / 4);

/** The directions from a node, those farthest from its edges first. */
function sidesByRoom(node) {
  const taken = node.neighbours.map(({ px, py }) => Math.atan2(py - node.py, px - node.px));
  if (node.loop) taken.push(-0.4 * Math.PI, -0.5 * Math.PI, -0.6 * Math.PI);
  const crowding = (side) =>
    taken.reduce((sum, edge) => sum + Math.exp(4 * Math.cos(edge - side)), 0);
  return SIDES.map((side) => [crowding(side), side])
    .sort((a, b) => a[0] - b[0])
    .map(([, side]) => [Math.cos(side), Math.sin(side)]);
}

/** Labels the nodes in order, each on a side where it covers no earlier label and no node. */
function drawLabels(nodes, size, across) {
  const boxOf = ({ px, py, radius }) => [px - radius, py - radius, 2 * radius, 2 * radius];
  const overlap = ([x, y, width, height], [left, top, wide, high]) =>
    x < left + wide && left < x + width && y < top + high && top < y + height;
  const discs = nodes.slice(0, MOST_LABELS).map(boxOf);
  const [labels, texts] = [[], []];
  // Among thousands of genes, a few names are of more use than a carpet of them.
  for (const node of nodes.slice(0, nodes.length > MOST_LABELS ? 40 : MOST_LABELS)) {
    const [text, weight] = [names[node.gene], node.regulates ? 700 : 400];
    const width = widthOf(text, size, weight);
    const gap = node.radius + 3;
    const free = sidesByRoom(node)
      .map(([x, y]) => [
        node.px + x * gap + (Math.round(x) - 1) * (width / 2),
        node.py + y * gap + (Math.round(y) - 1) * (size / 2),
        width,
        size,
      ])
      .filter(([left]) => left >= 0 && left + width <= across)
      .filter((box) => !labels.some((label) => overlap(box, label)));
    const box = free.find((box) => !discs.some((disc) => overlap(box, disc))) ?? free[0];
    if (!box) continue;
    labels.push(box);
    texts.push(label(box[0], box[1] + size / 2, text, { "font-weight": weight }));
  }
  const halo = { stroke: "white", "stroke-width": 3, "stroke-linejoin": "round" };
  return shape("g", { class: "names", "font-size": size, "paint-order": "stroke", ...halo }, texts);
}

/** The key is part of the picture, so that a saved one has it too. */
function drawKey(links, y) {
  const entries = ["+", "-", ""]
    .filter((sign) => links.some(({ edge }) => edge.sign === sign))
    .map((sign) => ({ sign, called: true, text: effectOf(sign) }));
  if (links.some(({ edge }) => !edge.called)) {
    entries.push({ sign: "", called: false, text: "not called" });
  }
  let x = 8;
  const parts = entries.flatMap((edge) => {
    const [source, target] = [x, x + 30].map((px) => ({ px, py: y, radius: 0 }));
    const width = 50 + widthOf(edge.text);
    x += width;
    return [
      shape("rect", { x: source.px - 8, y: y - 12, width, height: 24, fill: "white" }),
      drawEdges([{ edge, source, target }], { width: 1.8, head: directed ? 8 : 0, opacity: 1 }),
      label(source.px + 34, y, edge.text, { fill: colour("muted") }),
    ];
  });
  return shape("g", { class: "key" }, parts);
}
