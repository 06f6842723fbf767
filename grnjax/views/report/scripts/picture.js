// The network picture. D3 lays it out, and follows wheels, fingers and drags.

const REACH = 6; // pixels, within which the pointer is on a gene or an edge

class Picture {
  /** `onChoose` gets a gene or an edge, or neither. */
  constructor(svg, onChoose) {
    Object.assign(this, { svg, onChoose, nodes: [], links: [], chosen: {}, hovered: null });
    this.simulation = d3.forceSimulation().stop().alpha(0);
    this.zoomer = d3
      .zoom()
      .scaleExtent([0.2, 200])
      .clickDistance(4)
      .extent(() => [[0, 0], this.size()])
      // A plain wheel, or one finger, scrolls the page. A trackpad's pinch is a wheel with Ctrl.
      .filter((event) =>
        event.type === "wheel"
          ? event.ctrlKey || event.metaKey
          : !event.button && event.touches?.length !== 1,
      )
      .wheelDelta(({ deltaY }) => -Math.min(Math.max(deltaY, -25), 25) / 70)
      .on("zoom", () => this.redraw());
    const dragger = d3
      .drag()
      .touchable(false)
      .clickDistance(4)
      .container(svg)
      .subject(({ x, y }) => this.nodeAt([x, y]))
      .on("drag", (event) => this.move(event));
    this.surface = d3.select(svg).call(dragger).call(this.zoomer);
    svg.onpointermove = (event) => event.buttons || this.hover(d3.pointer(event, svg));
    svg.onpointerleave = () => this.hover([NaN, NaN]);
    svg.onclick = (event) => {
      const point = d3.pointer(event, svg);
      const gene = this.nodeAt(point)?.gene;
      onChoose(gene === undefined ? { edge: this.linkAt(point)?.edge } : { gene });
    };
    new ResizeObserver(() => this.redraw()).observe(svg);
  }

  size() {
    return [this.svg.clientWidth || 1, this.svg.clientHeight || 1];
  }

  /** Genes start from their earlier places, if most have one. */
  show(shown) {
    const before = new Map(this.nodes.map(({ gene, x, y }) => [gene, { x, y }]));
    const genes = [...new Set(shown.flatMap((edge) => [edge.regulator, edge.target]))];
    const known = genes.filter((gene) => before.has(gene)).length > 0.7 * genes.length;
    const nodes = new Map(
      genes.map((gene) => [
        gene,
        { gene, targets: 0, neighbours: [], ...(known && before.get(gene)) },
      ]),
    );
    const pairs = new Set(shown.map((edge) => `${edge.regulator} ${edge.target}`));
    this.links = shown.map((edge) => {
      const [source, target] = [nodes.get(edge.regulator), nodes.get(edge.target)];
      source.targets += 1;
      if (source === target) source.loop = true;
      else
        for (const [one, other] of [
          [source, target],
          [target, source],
        ])
          one.neighbours.push(other);
      return { edge, source, target, twoWay: pairs.has(`${edge.target} ${edge.regulator}`) };
    });
    for (const node of nodes.values()) {
      node.regulates = directed && node.targets > 0;
      node.weight = directed ? node.targets : node.neighbours.length;
    }
    this.nodes = d3.sort(nodes.values(), (node) => -node.weight);
    this.hovered = null;
    this.layOut(known);
    this.fit();
  }

  layOut(warm) {
    const [width, height] = this.size();
    const [aspect, large] = [width / height, this.nodes.length > 500];
    const springs = this.links.filter(({ source, target }) => source !== target);
    // With an unlimited reach, small parts would be pushed far out and shrink the picture.
    const repulsion = d3
      .forceManyBody()
      .strength(-220)
      .distanceMax(32 * Math.sqrt(this.nodes.length) + 60);
    this.simulation = d3
      .forceSimulation(this.nodes)
      .stop()
      .alpha(warm ? 0.5 : 1)
      .alphaMin(large ? 0.02 : 0.002)
      .alphaDecay(large ? 0.04 : 0.015)
      .force("edges", d3.forceLink(springs).distance(45))
      .force("apart", repulsion.theta(large ? 1.3 : 0.9))
      .force("x", d3.forceX().strength(0.09 / aspect ** 0.7))
      .force("y", d3.forceY().strength(0.09 * aspect ** 0.7));
  }

  get settled() {
    return this.simulation.alpha() < this.simulation.alphaMin();
  }

  highlight(chosen) {
    this.chosen = chosen;
    this.redraw();
  }

  fit() {
    this.bounds = null;
    this.surface.call(this.zoomer.transform, d3.zoomIdentity);
  }

  zoom(factor) {
    this.surface.call(this.zoomer.scaleBy, factor);
  }

  /** Gives a layout that is still moving its last steps, as before printing or saving. */
  finish() {
    while (!this.settled) this.step();
    this.draw();
  }

  step() {
    this.simulation.tick();
    this.bounds = null;
  }

  /** A large layout settles over many frames, so that the page answers meanwhile. */
  redraw(due = 0) {
    this.svg.setAttribute("aria-busy", true);
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => {
      const deadline = performance.now() + 60;
      while (!this.settled && performance.now() < deadline) this.step();
      if (this.settled || performance.now() > due) {
        this.draw();
        // Drawing thousands of edges costs more than moving them, so it is done less often.
        due = performance.now() + this.links.length / 4;
      }
      if (this.settled) this.svg.setAttribute("aria-busy", false);
      else this.redraw(due);
    });
  }

  /** Gives each node its place and size in the picture. Returns how much room a node has, to 1. */
  project(width, height) {
    this.bounds ??= ["x", "y"].map((axis) => d3.extent(this.nodes, (node) => node[axis]));
    const [[left, right], [top, bottom]] = this.bounds;
    const fitted = Math.min((width - 110) / (right - left), (height - 80) / (bottom - top), 4);
    const view = d3.zoomTransform(this.svg);
    this.scale = fitted * view.k;
    const room = Math.min(1, Math.max(0.15, this.scale));
    const base = 4.5 * room * Math.sqrt(Math.min(Math.max(this.scale, 1), 3));
    for (const node of this.nodes) {
      node.px = view.applyX(width / 2 + (node.x - (left + right) / 2) * fitted);
      node.py = view.applyY(height / 2 + (node.y - (top + bottom) / 2) * fitted);
      node.radius = Math.min(20, base * Math.sqrt(1 + node.weight / 3));
    }
    return room;
  }

  draw() {
    const { svg, nodes, links, chosen } = this;
    const [width, height] = this.size();
    const room = this.project(width, height);
    const crowding = Math.min(1, 3 * Math.sqrt(nodes.length / links.length / 15));
    const style = {
      width: Math.max(0.5, 1.6 * room),
      head: directed && room > 0.35 ? 8.5 * room : 0,
      opacity: Math.min(0.9, 0.25 + room) * (links.length > 200 ? crowding : 1),
    };
    const gene = this.hovered?.gene ?? (chosen.edge ? null : chosen.gene);
    const edge = this.hovered ? null : chosen.edge;
    const own = links.filter(
      (link) => link.edge === edge || link.source.gene === gene || link.target.gene === gene,
    );
    const near = new Set(own.flatMap(({ source, target }) => [source, target]));
    const front = own.length ? nodes.filter((node) => near.has(node)) : nodes;
    const bold = { ...style, width: Math.max(1, style.width) * (edge ? 2 : 1), opacity: 1 };
    const inView = d3.sort(
      front.filter(({ px, py }) => px > 0 && px < width && py > 0 && py < height),
      (node) => node.gene !== gene,
    );
    svg.replaceChildren();
    fill(svg, sheetOf(width, height), [
      drawEdges(links, own.length ? { ...style, opacity: 0.15 * style.opacity } : style),
      own.length > 0 && [drawNodes(nodes, null, 0.2), drawEdges(own, bold)],
      drawNodes(front, chosen.gene, 1),
      drawLabels(inView, nodes.length > 40 ? 11 : 13, width),
      drawKey(links, height - 14),
    ]);
  }

  nodeAt([x, y]) {
    const gapTo = ({ px, py, radius }) => Math.hypot(px - x, py - y) - radius;
    const nearest = d3.least(this.nodes, gapTo);
    return nearest && gapTo(nearest) < REACH / 2 ? nearest : null;
  }

  linkAt([x, y]) {
    const toSegment = ([x0, y0], [x1, y1]) => {
      const [dx, dy] = [x1 - x0, y1 - y0];
      const along = Math.min(Math.max(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy), 0), 1);
      return Math.hypot(x0 + along * dx - x, y0 + along * dy - y);
    };
    const gapTo = (link) => {
      const [from, to] = [link.source, link.target].map(({ px, py }) => [px, py]);
      if (link.source === link.target) {
        const [left, top, radius] = loopOf(link.source);
        return Math.abs(Math.hypot(left - x, top - y) - radius);
      }
      const apex = bendOf(link).map((bend, axis) => bend / 2 + (from[axis] + to[axis]) / 4);
      return Math.min(toSegment(from, apex), toSegment(apex, to));
    };
    const nearest = d3.least(this.links, gapTo);
    return nearest && gapTo(nearest) < REACH ? nearest : null;
  }

  hover(point) {
    const node = this.nodeAt(point);
    this.svg.style.cursor = node || this.linkAt(point) ? "pointer" : "";
    if (node === this.hovered) return;
    this.hovered = node;
    this.redraw();
  }

  move({ subject, dx, dy }) {
    subject.x += dx / this.scale;
    subject.y += dy / this.scale;
    this.redraw();
  }
}
