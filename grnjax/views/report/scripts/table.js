// A sortable table that holds one page of rows at a time, however many there are.

const ROWS_PER_PAGE = 15;
const LONGEST_CELL = 120;

class Table {
  /** Each column has a `name`, its `values`, and perhaps a function to `show` one of them. */
  constructor(host, columns) {
    Object.assign(this, { host, columns, sortedBy: null, descending: false });
    this.numeric = new Set(
      columns.filter(({ values }) => values.some((value) => typeof value === "number")),
    );
  }

  /** Shows the rows with these positions in the columns, under a note on how they were chosen. */
  show(rows, note) {
    Object.assign(this, { rows, note });
    const ordered = this.sortedBy ? [...rows].sort((a, b) => this.compare(a, b)) : rows;
    const pages = element("div");
    paginate(pages, ordered, ROWS_PER_PAGE, (page) => this.render(page));
    this.host.replaceChildren(note, rows.length ? pages : " None.");
  }

  sortBy(column) {
    this.descending = column === this.sortedBy ? !this.descending : this.numeric.has(column);
    this.sortedBy = column;
    this.show(this.rows, this.note);
  }

  compare(first, second) {
    const [a, b] = [this.sortedBy.values[first], this.sortedBy.values[second]];
    if (a === null || b === null) return (a === null) - (b === null);
    const order = typeof a === "string" ? byName(a, b) : a - b;
    return this.descending ? -order : order;
  }

  render(rows) {
    const aligned = (column) => ({ class: this.numeric.has(column) ? "number" : "" });
    const headings = this.columns.map((column) => {
      const label = column.name.replaceAll("_", " ");
      const button = element("button", { onclick: () => this.sortBy(column) }, label);
      const order = this.descending ? "descending" : "ascending";
      const sorted = { "aria-sort": column === this.sortedBy ? order : "none" };
      return element("th", { ...aligned(column), ...sorted }, button);
    });
    const cell = (row, column) =>
      element("td", aligned(column), (column.show ?? cellText)(column.values[row]));
    const lines = rows.map((row) =>
      element("tr", {}, ...this.columns.map((column) => cell(row, column))),
    );
    const head = element("thead", {}, element("tr", {}, ...headings));
    return element("table", {}, head, element("tbody", {}, ...lines));
  }
}

function cellText(value) {
  if (typeof value === "number") return rounded(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  return value ?? "";
}

/** A long text shows its start, and its `content` on a click. */
function folded(text, content) {
  if (text.length <= LONGEST_CELL) return element("span", {}, ...content);
  const start = element("summary", {}, shortened(text, LONGEST_CELL / 2));
  return element("details", {}, start, ...content);
}
