// Building the page. Text only ever enters as text nodes, so a gene's name cannot become markup.

const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const element = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

const whole = (value) => Math.round(value).toLocaleString("en");

const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

function rounded(value) {
  const size = Math.abs(value);
  if (size >= 1e6 || (size > 0 && size < 1e-3)) return value.toExponential(1);
  return size >= 100 ? whole(value) : String(Number(value.toPrecision(3)));
}

const byName = new Intl.Collator("en", { numeric: true }).compare;

/** Shows `items` in `host`, `size` at a time; `render` turns a page of them into an element. */
function paginate(host, items, size, render, start = 0) {
  const end = Math.min(start + size, items.length);
  const turn = (label, to) => {
    const button = element("button", {}, label);
    button.onclick = () => paginate(host, items, size, render, to);
    button.disabled = to < 0 || to >= items.length;
    return button;
  };
  host.replaceChildren(element("div", { class: "scroll" }, render(items.slice(start, end))));
  if (items.length > size) {
    const place = `${whole(start + 1)}–${whole(end)} of ${whole(items.length)}`;
    const buttons = [turn("Previous", start - size), turn("Next", start + size)];
    host.append(element("div", { class: "pager" }, place, ...buttons));
  }
}

function shortened(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}
