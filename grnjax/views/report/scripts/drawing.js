// Drawing a laid-out network on a canvas. Nodes carry their screen position as `px` and `py`.

const FONT = getComputedStyle(document.body).fontFamily;
const MOST_LABELS = 150;

function effectOf(sign, directed) {
  if (sign) return sign === "+" ? "activates" : "represses";
  return directed ? "regulates" : "linked";
}

const signColour = (sign) => colour({ "+": "activates", "-": "represses", "": "unsigned" }[sign]);

/** Adds an edge to `lines`, and to `heads` its arrow or, for a repression, its bar. */
function traceEdge(lines, heads, { from, to, edge, twoWay }, head) {
  let tip, angle;
  if (from === to) {
    const radius = 0.6 * from.radius + 7;
    const [x, y] = [from.px, from.py - from.radius - 0.7 * radius];
    const [start, end] = [0.65 * Math.PI, 2.2 * Math.PI];
    lines.moveTo(x + radius * Math.cos(start), y + radius * Math.sin(start));
    lines.arc(x, y, radius, start, end);
    tip = [x + radius * Math.cos(end), y + radius * Math.sin(end)];
    angle = end + 0.4 * Math.PI;
  } else {
    // Two genes that regulate each other bend their edges to opposite sides.
    const bend = twoWay ? 0.16 : 0;
    const x = (from.px + to.px) / 2 - bend * (to.py - from.py);
    const y = (from.py + to.py) / 2 + bend * (to.px - from.px);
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

function drawEdges(context, links, { width, head, opacity }) {
  context.lineWidth = width;
  const colours = Object.fromEntries(["+", "-", ""].map((sign) => [sign, signColour(sign)]));
  for (const link of links) {
    const heads = head && new Path2D();
    context.beginPath();
    traceEdge(context, heads, link, head);
    context.strokeStyle = context.fillStyle = colours[link.edge.sign];
    context.globalAlpha = opacity * (link.edge.called ? 1 : 0.65);
    // Dashes are slow to draw, and cannot be seen on hairlines.
    context.setLineDash(link.edge.called || width < 0.8 ? [] : [4, 3]);
    context.stroke();
    if (head) context.fill(heads);
  }
  context.setLineDash([]);
  context.globalAlpha = 1;
}

function drawNodes(context, nodes, chosen, opacity) {
  const [ink, highlight] = [colour("ink"), colour("chosen")];
  context.globalAlpha = opacity;
  context.strokeStyle = ink;
  for (const node of [...nodes].reverse()) {
    context.beginPath();
    context.arc(node.px, node.py, node.radius, 0, 2 * Math.PI);
    context.fillStyle = node.gene === chosen ? highlight : node.regulates ? ink : "white";
    context.lineWidth = Math.min(1.2, node.radius / 3);
    context.fill();
    context.stroke();
  }
  context.globalAlpha = 1;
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
function drawLabels(context, nodes, names, size) {
  const boxOf = ({ px, py, radius }) => [px - radius, py - radius, 2 * radius, 2 * radius];
  const overlap = ([x, y, width, height], [left, top, wide, high]) =>
    x < left + wide && left < x + width && y < top + high && top < y + height;
  const discs = nodes.slice(0, MOST_LABELS).map(boxOf);
  const labels = [];
  const across = context.canvas.clientWidth;
  Object.assign(context, { textBaseline: "top", lineJoin: "round", lineWidth: 3.5 });
  Object.assign(context, { strokeStyle: "white", fillStyle: colour("ink") });
  // Among thousands of genes, a few names are of more use than a carpet of them.
  for (const node of nodes.slice(0, nodes.length > MOST_LABELS ? 40 : MOST_LABELS)) {
    const text = shortened(names[node.gene], 24);
    context.font = `${node.regulates ? 600 : 400} ${size}px ${FONT}`;
    const { width } = context.measureText(text);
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
    context.strokeText(text, box[0], box[1]);
    context.fillText(text, box[0], box[1]);
  }
}

/** The key is part of the canvas, so that a saved picture has it too. */
function drawKey(context, links, directed, y) {
  const entries = ["+", "-", ""]
    .filter((sign) => links.some(({ edge }) => edge.sign === sign))
    .map((sign) => ({ sign, called: true, text: effectOf(sign, directed) }));
  if (links.some(({ edge }) => !edge.called)) {
    entries.push({ sign: "", called: false, text: "not called" });
  }
  let x = 16;
  for (const edge of entries) {
    const [from, to] = [x, x + 30].map((px) => ({ px, py: y, radius: 0 }));
    Object.assign(context, { font: `13px ${FONT}`, textBaseline: "middle", fillStyle: "white" });
    const width = 52 + context.measureText(edge.text).width;
    context.fillRect(x - 8, y - 12, width, 24);
    drawEdges(context, [{ edge, from, to }], { width: 1.8, head: directed ? 8 : 0, opacity: 1 });
    context.fillStyle = colour("muted");
    context.fillText(edge.text, x + 34, y);
    x += width;
  }
}
