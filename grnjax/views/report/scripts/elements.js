// Building the page. Text only ever enters as text nodes, so a gene's name cannot become markup.

const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const element = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(d3.namespaces.svg, tag), attributes, children);

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

const whole = (value) => Math.round(value).toLocaleString("en");

const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

function rounded(value) {
  const size = Math.abs(value);
  if (size >= 1e6 || (size > 0 && size < 1e-3)) return value.toExponential(1);
  return size >= 100 ? whole(value) : String(Number(value.toPrecision(3)));
}

const byName = new Intl.Collator("en", { numeric: true }).compare;

/** The element that has the place of a replaced one: by its `data-key`, or else their `host`. */
function successorOf(node, host) {
  if (node.isConnected) return node;
  const { key } = node.dataset;
  const twin = [...host.querySelectorAll("[data-key]")].find((other) => other.dataset.key === key);
  if (!twin) host.tabIndex = -1;
  return twin ?? host;
}

/** Replaces the children of `host` without dropping the keyboard's focus. */
function refill(host, ...children) {
  const focused = host.contains(document.activeElement) && document.activeElement;
  host.replaceChildren();
  fill(host, {}, children);
  if (focused) successorOf(focused, host).focus({ preventScroll: true });
}

/** Shows `items` in `host`, `size` at a time; `render` turns a page of them into an element. */
function paginate(host, items, size, render, start = 0) {
  host.dataset.start = start;
  const end = Math.min(start + size, items.length);
  const turn = (label, to) => {
    // A disabled button would lose the focus.
    const possible = to >= 0 && to < items.length;
    const onclick = () => possible && paginate(host, items, size, render, to);
    return element("button", { onclick, "data-key": label, "aria-disabled": !possible }, label);
  };
  const place = `${whole(start + 1)}–${whole(end)} of ${whole(items.length)}`;
  const buttons = [turn("Previous", start - size), turn("Next", start + size)];
  refill(
    host,
    element("div", { class: "scroll" }, render(items.slice(start, end))),
    items.length > size && element("div", { class: "pager" }, place, buttons),
  );
}

// Drawings style themselves by attributes, so that a saved one looks the same without the page.
const FONT = "Arial, Helvetica, sans-serif";
const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text, size = 12, weight = 400) {
  ruler.font = `${weight} ${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

const sheetOf = (width, height) => ({
  viewBox: `0 0 ${width} ${height}`,
  "font-family": FONT,
  "font-size": 12,
  fill: colour("ink"),
});

const drawing = (width, height, label, ...children) =>
  shape("svg", { ...sheetOf(width, height), width, height, "aria-label": label }, ...children);

const label = (x, y, text, attributes = {}) =>
  shape("text", { x, y, dy: "0.35em", ...attributes }, text);

const MIDDLE = { "text-anchor": "middle" };
const END = { "text-anchor": "end" };

/** The text in lines that fit a width. A name is never cut short. */
function wrapped(text, width, size = 12, weight = 400) {
  const lines = [""];
  const fits = (line) => widthOf(line, size, weight) <= width;
  for (const word of text.split(/(?<=[ _,])/)) {
    for (const part of fits(word) ? [word] : [...word]) {
      if (lines.at(-1) && !fits(lines.at(-1) + part)) lines.push("");
      lines[lines.length - 1] += part;
    }
  }
  return lines;
}

function saveDrawing(svg, name) {
  const copy = svg.cloneNode(true);
  const { width, height } = svg.viewBox.baseVal;
  fill(copy, { width, height }, []).removeAttribute("style");
  // XML forbids most control characters, even escaped.
  const text = new XMLSerializer().serializeToString(copy).replace(/[\0-\b\v\f\x0e-\x1f]/g, "");
  const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  element("a", { href, download: `${name}.svg` }).click();
}
