// Where the genes go: edges are springs, genes repel each other, and gravity keeps the parts near.

const EDGE_LENGTH = 45;
const REPULSION = 170;
const GRAVITY = 0.07;

class Layout {
  /** `places` holds the genes' earlier positions, which they start from if most have one. */
  constructor(edges, places, aspect) {
    const nodes = new Map();
    const nodeOf = (gene) =>
      nodes.get(gene) ??
      nodes.set(gene, { gene, vx: 0, vy: 0, targets: 0, neighbours: [] }).get(gene);
    this.links = edges.map((edge) => {
      const [from, to] = [nodeOf(edge.regulator), nodeOf(edge.target)];
      from.targets += 1;
      if (from === to) {
        from.loop = true;
      } else {
        from.neighbours.push(to);
        to.neighbours.push(from);
      }
      return { edge, from, to };
    });
    this.nodes = [...nodes.values()].sort(
      (a, b) => b.targets - a.targets || b.neighbours.length - a.neighbours.length,
    );
    this.aspect = aspect;
    this.cooling = this.nodes.length > 1000 ? 0.96 : 0.985;

    const known = this.nodes.filter((node) => places.has(node.gene));
    const resumed = known.length > 0.6 * this.nodes.length;
    this.heat = resumed ? 0.3 : 1;
    this.spreadAsTrees();
    if (resumed) this.resume(places);
  }

  get settled() {
    return this.heat < 0.01;
  }

  /** An untangled start: breadth-first trees from the hubs, each branch in its own wedge. */
  spreadAsTrees() {
    const children = new Map();
    const roots = [];
    for (const root of this.nodes) {
      if (children.has(root)) continue;
      roots.push(root);
      children.set(root, []);
      const queue = [root];
      for (const node of queue) {
        for (const next of node.neighbours) {
          if (children.has(next)) continue;
          children.set(next, []);
          children.get(node).push(next);
          queue.push(next);
        }
      }
    }
    const ring = 20 + 5 * Math.sqrt(this.nodes.length);
    const stack = roots.map((root, rank) => [root, rank ? 4 : 0]);
    for (let seen = 0; stack.length; seen++) {
      const [node, depth] = stack.pop();
      const angle = (2 * Math.PI * seen) / this.nodes.length;
      node.x = ring * Math.min(depth, 6) * Math.cos(angle);
      node.y = ring * Math.min(depth, 6) * Math.sin(angle);
      for (const child of children.get(node)) stack.push([child, depth + 1]);
    }
  }

  resume(places) {
    this.nodes.forEach((node, rank) => {
      const anchor = [node, ...node.neighbours].find(({ gene }) => places.has(gene));
      if (!anchor) return;
      const offset = anchor === node ? 0 : EDGE_LENGTH;
      node.x = places.get(anchor.gene).x + offset * Math.cos(rank);
      node.y = places.get(anchor.gene).y + offset * Math.sin(rank);
    });
  }

  step() {
    for (const { from, to } of this.links) {
      if (from === to) continue;
      const [a, b] = [from.neighbours.length, to.neighbours.length];
      const dx = to.x + to.vx - from.x - from.vx;
      const dy = to.y + to.vy - from.y - from.vy;
      const distance = Math.hypot(dx, dy) || 1;
      // Springs between well-connected genes are weak, and the less connected end moves more.
      const pull = (this.heat * (distance - EDGE_LENGTH)) / distance / Math.min(a, b) / (a + b);
      to.vx -= dx * pull * a;
      to.vy -= dy * pull * a;
      from.vx += dx * pull * b;
      from.vy += dy * pull * b;
    }
    const tree = quadtree(this.nodes);
    for (const node of this.nodes) {
      repel(node, tree, REPULSION * this.heat);
      node.vx = 0.6 * (node.vx - (node.x * GRAVITY * this.heat) / this.aspect);
      node.vy = 0.6 * (node.vy - node.y * GRAVITY * this.heat * this.aspect);
      node.x += node.vx;
      node.y += node.vy;
    }
    if (this.heat > 0.5) this.lieFlat();
    this.heat *= this.cooling;
  }

  /** Turns the longest axis of the well-connected genes to lie along the screen. */
  lieFlat() {
    let [cross, excess] = [0, 0];
    for (const { x, y, neighbours } of this.nodes) {
      cross += 2 * x * y * neighbours.length;
      excess += (x * x - y * y) * neighbours.length;
    }
    const angle = Math.atan2(cross, excess) / 2;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    for (const node of this.nodes) {
      [node.x, node.y] = [cos * node.x + sin * node.y, cos * node.y - sin * node.x];
    }
  }
}

function bounds(nodes) {
  let [left, right, top, bottom] = [Infinity, -Infinity, Infinity, -Infinity];
  for (const { x, y } of nodes) {
    left = Math.min(left, x);
    right = Math.max(right, x);
    top = Math.min(top, y);
    bottom = Math.max(bottom, y);
  }
  return {
    x: (left + right) / 2,
    y: (top + bottom) / 2,
    width: right - left,
    height: bottom - top,
  };
}

/** Barnes and Hut's tree, in which distant genes act as one mass. */
function quadtree(nodes) {
  const box = bounds(nodes);
  const size = Math.max(box.width, box.height);
  const cell = { x: 0, y: 0, mass: nodes.length, size, parts: [] };
  const quarters = [[], [], [], []];
  for (const node of nodes) {
    cell.x += node.x / nodes.length;
    cell.y += node.y / nodes.length;
    quarters[(node.x > box.x) + 2 * (node.y > box.y)].push(node);
  }
  if (size > 1e-6) cell.parts = quarters.filter((part) => part.length).map(quadtree);
  return cell;
}

function repel(node, cell, strength) {
  const dx = node.x - cell.x;
  const dy = node.y - cell.y;
  const squared = dx * dx + dy * dy;
  if (cell.parts.length && cell.size * cell.size > 0.8 * squared) {
    for (const part of cell.parts) repel(node, part, strength);
  } else {
    const push = (strength * cell.mass) / Math.max(squared, 25);
    node.vx += dx * push;
    node.vy += dy * push;
  }
}
