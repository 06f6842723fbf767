// A sortable table that holds one page of rows at a time, however many there are.

const ROWS_PER_PAGE = 10;
const ROWS_IN_PRINT = 300;
const LONGEST_LIST = 6;

class Table {
  /** Each column has a `name`, a `meaning`, its `values`, and perhaps a way to `show` a cell. */
  constructor(host, columns) {
    Object.assign(this, { columns, sortedBy: null, descending: false });
    this.numeric = new Set(
      columns.filter(({ values }) => values.some((value) => typeof value === "number")),
    );
    [this.note, this.pages] = [element("p", { class: "note" }), element("div")];
    const terms = columns
      .filter(({ meaning }) => meaning)
      .map(({ name, meaning }) => [element("dt", {}, heading(name)), element("dd", {}, meaning)]);
    const summary = element("summary", {}, "What the columns mean");
    const glossary = element("dl", {}, ...terms);
    this.glossary = element("details", { class: "glossary" }, summary, glossary);
    fill(host, {}, [this.note, this.pages, terms.length > 0 && this.glossary]);
  }

  /** Shows the rows with these positions in the columns, under a note on how they were chosen. */
  show(rows, note = "") {
    // Coming back from a gene's rows, the reader finds the page that was left.
    if (this.rows && !this.note.textContent)
      this.left = [this.rows.length, Number(this.pages.dataset.start)];
    const start = !note && this.left?.[0] === rows.length ? this.left[1] : 0;
    this.rows = rows;
    this.filled = this.columns.filter(({ values }) => rows.some((row) => values[row] !== null));
    this.note.textContent = rows.length ? note : `${note} None.`;
    this.turn(ROWS_PER_PAGE, start);
  }

  /** Paper has no pages to turn, and nothing to unfold. */
  setPrinting(printing) {
    this.glossary.open = this.printing = printing;
    this.turn(printing ? ROWS_IN_PRINT : ROWS_PER_PAGE);
  }

  turn(size, start = 0) {
    const { rows, sortedBy, pages } = this;
    const ordered = sortedBy ? [...rows].sort((a, b) => this.compare(a, b)) : rows;
    paginate(pages, ordered, size, (page) => page.length > 0 && this.render(page), start);
  }

  sortBy(column) {
    this.descending = column === this.sortedBy ? !this.descending : this.numeric.has(column);
    this.sortedBy = column;
    this.turn(ROWS_PER_PAGE);
  }

  compare(first, second) {
    const [a, b] = [this.sortedBy.values[first], this.sortedBy.values[second]];
    if (a === null || b === null) return (a === null) - (b === null);
    const order = typeof a === "string" ? byName(a, b) : a - b;
    return this.descending ? -order : order;
  }

  render(rows) {
    const aligned = (column) => ({ class: this.numeric.has(column) ? "number" : undefined });
    const headings = this.filled.map((column) => {
      const { name, meaning } = column;
      const sorts = { onclick: () => this.sortBy(column), "data-key": `sort ${name}` };
      const button = element("button", { ...sorts, title: meaning }, heading(name));
      const order = this.descending ? "descending" : "ascending";
      const sorted = { "aria-sort": column === this.sortedBy ? order : "none" };
      // A browser repeats no button at the top of each printed page.
      const content = this.printing ? heading(name) : button;
      return element("th", { scope: "col", ...aligned(column), ...sorted }, content);
    });
    const cell = (row, column) =>
      element("td", aligned(column), (column.show ?? cellText)(column.values[row], row));
    const lines = rows.map((row) =>
      element("tr", {}, ...this.filled.map((column) => cell(row, column))),
    );
    const head = element("thead", {}, element("tr", {}, headings));
    return element("table", {}, head, element("tbody", {}, lines));
  }
}

const heading = (name) => (name.startsWith("without ") ? name : name.replaceAll("_", " "));

function cellText(value) {
  if (typeof value === "number") return rounded(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  return value ?? "";
}

/** A long list shows its first items, and the others on a click. `show` renders some text. */
function folded(text, show) {
  const items = text.split(", ");
  if (geneNumbers.has(text) || items.length <= LONGEST_LIST + 2) return show(text);
  const [first, rest] = [items.slice(0, LONGEST_LIST), items.slice(LONGEST_LIST)];
  const ontoggle = ({ target }) =>
    target.children.length > 1 || target.append(element("span", {}, show(rest.join(", "))));
  const summary = element("summary", {}, `${whole(rest.length)} more`);
  return [...show(first.join(", ")), " ", element("details", { ontoggle }, summary)];
}
