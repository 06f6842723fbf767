// The network picture: its view, and what the pointer does to it.

class Picture {
  constructor(canvas, names, directed, onChoose) {
    Object.assign(this, { canvas, names, directed, onChoose, chosen: null, hovered: null });
    this.layout = new Layout([], new Map(), 1);
    this.view = { x: 0, y: 0, scale: 1, follows: true };
    this.listen();
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  show(edges) {
    const places = new Map(this.layout.nodes.map((node) => [node.gene, node]));
    const aspect = this.canvas.clientWidth / this.canvas.clientHeight;
    this.layout = new Layout(edges, places, Math.sqrt(aspect) || 1);
    const pairs = new Set(edges.map((edge) => `${edge.regulator} ${edge.target}`));
    for (const link of this.layout.links) {
      link.twoWay = this.directed && pairs.has(`${link.edge.target} ${link.edge.regulator}`);
    }
    this.hovered = null;
    this.fit();
  }

  highlight(gene) {
    this.chosen = gene;
    this.redraw();
  }

  fit() {
    this.view.follows = true;
    this.redraw();
  }

  /** Zooms about a point, given in pixels from the centre. */
  zoom(factor, x = 0, y = 0) {
    const { view } = this;
    view.x += (x / view.scale) * (1 - 1 / factor);
    view.y += (y / view.scale) * (1 - 1 / factor);
    view.scale *= factor;
    view.follows = false;
    this.redraw();
  }

  save() {
    this.draw(3);
    element("a", { href: this.canvas.toDataURL(), download: "network.png" }).click();
    this.redraw();
  }

  /** A large layout settles over many frames, so that the page answers meanwhile. */
  redraw(due = 0) {
    this.canvas.setAttribute("aria-busy", true);
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => {
      const deadline = performance.now() + 80;
      while (!this.layout.settled && performance.now() < deadline) this.layout.step();
      if (this.layout.settled || performance.now() > due) {
        this.draw(devicePixelRatio);
        // Drawing thousands of edges costs more than moving them, so it is done less often.
        due = performance.now() + this.layout.links.length / 8;
      }
      if (this.layout.settled) this.canvas.setAttribute("aria-busy", false);
      else this.redraw(due);
    });
  }

  /** Gives each node its place and size on the screen. Returns how much room a node has, to 1. */
  project(width, height) {
    const { view, layout } = this;
    if (view.follows && layout.nodes.length) {
      const box = bounds(layout.nodes);
      const scale = Math.min((width - 110) / box.width, (height - 120) / box.height, 5.5);
      Object.assign(view, { x: box.x, y: box.y, scale });
    }
    const room = Math.min(1, Math.max(0.15, view.scale));
    const base = 4.5 * room * Math.sqrt(Math.min(Math.max(view.scale, 1), 3));
    for (const node of layout.nodes) {
      node.px = width / 2 + (node.x - view.x) * view.scale;
      node.py = height / 2 + (node.y - view.y) * view.scale;
      node.regulates = this.directed && node.targets > 0;
      const weight = this.directed ? node.targets : node.neighbours.length;
      node.radius = Math.min(20, base * Math.sqrt(1 + weight / 3));
    }
    return room;
  }

  draw(density) {
    const { canvas, directed } = this;
    const { nodes, links } = this.layout;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: width * density, height: height * density });
    const context = canvas.getContext("2d");
    context.scale(density, density);
    context.fillStyle = "white";
    context.fillRect(0, 0, width, height);

    const room = this.project(width, height);
    const crowding = Math.min(1, 3 * Math.sqrt(nodes.length / links.length / 15));
    const style = {
      width: Math.max(0.5, 1.6 * room),
      head: directed && room > 0.35 ? 8.5 * room : 0,
      opacity: Math.min(0.9, 0.25 + room) * (links.length > 200 ? crowding : 1),
    };
    const focus = this.hovered ?? nodes.find((node) => node.gene === this.chosen);
    let front = nodes;
    if (focus) {
      drawEdges(context, links, { ...style, opacity: 0.15 * style.opacity });
      drawNodes(context, nodes, this.chosen, 0.2);
      const own = links.filter(({ from, to }) => from === focus || to === focus);
      drawEdges(context, own, { ...style, width: Math.max(1, style.width), opacity: 1 });
      const near = new Set(focus.neighbours);
      front = [focus, ...nodes.filter((node) => near.has(node))];
    } else {
      drawEdges(context, links, style);
    }
    drawNodes(context, front, this.chosen, 1);
    const inView = front.filter(({ px, py }) => px > 0 && px < width && py > 0 && py < height);
    drawLabels(context, inView, this.names, nodes.length > 40 ? 11 : 14);
    drawKey(context, links, directed, height - 20);
  }

  nodeAt({ offsetX, offsetY }) {
    let [nearest, least] = [null, 6];
    for (const node of this.layout.nodes) {
      const gap = Math.hypot(node.px - offsetX, node.py - offsetY) - node.radius;
      if (gap < least) [nearest, least] = [node, gap];
    }
    return nearest;
  }

  listen() {
    const { canvas } = this;
    let grip = null;
    canvas.onpointerdown = (event) => {
      grip = { node: this.nodeAt(event), x: event.offsetX, y: event.offsetY, moved: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) =>
      grip ? this.drag(grip, event) : this.hover(this.nodeAt(event));
    canvas.onpointerup = () => {
      if (grip && !grip.moved) this.onChoose(grip.node?.gene ?? null);
      grip = null;
    };
    canvas.onpointercancel = () => (grip = null);
    canvas.onpointerleave = () => this.hover(null);
    canvas.onwheel = (event) => {
      // A plain wheel scrolls the page. Browsers report a pinch as a wheel with Ctrl.
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const factor = Math.exp(-Math.min(Math.max(event.deltaY, -25), 25) / 100);
      const [x, y] = [canvas.clientWidth / 2, canvas.clientHeight / 2];
      this.zoom(factor, event.offsetX - x, event.offsetY - y);
    };
  }

  hover(node) {
    if (node === this.hovered) return;
    this.hovered = node;
    this.canvas.style.cursor = node ? "pointer" : "";
    this.redraw();
  }

  drag(grip, { offsetX, offsetY }) {
    const [dx, dy] = [offsetX - grip.x, offsetY - grip.y];
    if (!grip.moved && Math.hypot(dx, dy) < 4) return;
    Object.assign(grip, { x: offsetX, y: offsetY, moved: true });
    const [moving, way] = grip.node ? [grip.node, 1] : [this.view, -1];
    moving.x += (way * dx) / this.view.scale;
    moving.y += (way * dy) / this.view.scale;
    this.view.follows = false;
    this.redraw();
  }
}
