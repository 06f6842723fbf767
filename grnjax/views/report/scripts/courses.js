// A gene's data against its fit, with a panel for each condition. Panels wrap, so none is lost.

const CHART = { axis: 52, height: 84, foot: 22, gap: 10, narrowest: 92, widest: 420 };

class Courses {
  constructor(data) {
    Object.assign(this, data);
    const reader = ({ genes, levels, explained = [] }) => {
      const [rows, read] = [
        new Map(genes.map((gene, row) => [gene, row])),
        unpacker(levels, data.samples),
      ];
      return {
        rows,
        share: (gene, sample) => (rows.has(gene) ? read(rows.get(gene), sample) : null),
        explained: (gene) => explained[rows.get(gene)] ?? null,
      };
    };
    const none = { genes: [], levels: "" };
    [this.measured, this.fit, this.part] = [data, data.fit ?? none, data.part ?? none].map(reader);
    this.discounted = d3.group(data.discounted, ([, gene]) => gene);
    this.panels = d3.groups(data.series, ({ name }) => name);
  }

  has(gene) {
    return this.measured.rows.has(gene);
  }

  /** How much of the gene the fit explains, and how much of that is left without a part of it. */
  describeFit(gene) {
    const [all, less] = [this.fit, this.part].map((line) => line.explained(gene));
    const share = (value) => (value < 0 ? "< 0" : value.toFixed(2));
    if (all === null) return "";
    return `R² ${share(all)}` + (less === null ? "" : `; ${share(less)} without ${this.lacking}`);
  }

  /** What the marks in the charts of these genes are. */
  key(genes) {
    const marks = [
      ["●", "ink", "measured", true],
      ["━", "fit", "fit", genes.some((gene) => this.fit.rows.has(gene))],
      ["┅", "part", `without ${this.lacking}`, genes.some((gene) => this.part.rows.has(gene))],
      ["×", "represses", "discounted, off the scale", genes.some((g) => this.discounted.has(g))],
    ];
    const entries = marks
      .filter((mark) => mark[3])
      .map(([mark, paint, text]) => keyEntry(mark, paint, text));
    return element("p", { class: "key" }, entries);
  }

  /** The chart of one gene, perhaps with its `regulator` on a second axis. */
  chart(gene, available, regulator) {
    const room = available - CHART.axis * (regulator === undefined ? 1 : 2);
    const rows = Math.ceil(this.panels.length / Math.max(Math.floor(room / CHART.narrowest), 1));
    const columns = Math.ceil(this.panels.length / rows);
    const pitch = Math.min(Math.max(Math.floor(room / columns), CHART.narrowest), CHART.widest);
    const [parts, width] = [[], pitch - CHART.gap];
    let y = 0;
    for (let first = 0; first < this.panels.length; first += columns) {
      const panels = this.panels.slice(first, first + columns);
      const titles = panels.map(([name]) => wrapped(name, width, 11));
      const top = y + 13 * d3.max(titles, (lines) => lines.length) + 4;
      parts.push(...this.levelAxis(gene, CHART.axis - 6, top, END));
      if (regulator !== undefined) {
        const right = CHART.axis + panels.length * pitch - 4;
        parts.push(...this.levelAxis(regulator, right, top, { fill: colour("regulator") }));
      }
      panels.forEach(([, series], column) => {
        const box = { x: CHART.axis + column * pitch, y: top, width, height: CHART.height };
        const heading = titles[column].map((text, line) => label(box.x, y + 7 + 13 * line, text));
        parts.push(
          shape("g", { class: "panel" }, heading, this.panel(gene, regulator, series, box)),
        );
      });
      y = top + CHART.height + CHART.foot;
    }
    const text = shape("g", { "font-size": 11, fill: colour("muted") }, parts);
    const across = available - room + columns * pitch;
    return drawing(across, y, `${names[gene]} over time, as ${this.unit}`, text);
  }

  levelAxis(gene, x, top, style) {
    const row = this.measured.rows.get(gene);
    return [
      label(x, top + 6, rounded(this.high[row]), style),
      label(x, top + CHART.height - 6, rounded(this.low[row]), style),
    ];
  }

  panel(gene, regulator, series, box) {
    const span = d3.extent(series.flatMap(({ times }) => times));
    const x = d3.scaleLinear(span, [box.x + 6, box.x + box.width - 6]);
    const y = d3.scaleLinear([0, 1], [box.y + box.height - 6, box.y + 6]);
    const { steady } = series[0];
    const size = Math.min(5, Math.max(2.5, box.width / series[0].samples.length / 1.5));
    const points = (source, of) =>
      series.map(({ times, samples }) =>
        samples
          .map((sample, point) => [times[point], source.share(of, sample)])
          .filter(([, share]) => share !== null)
          .map(([time, share]) => [x(time), y(share)]),
      );
    const joined = (list) =>
      d3.line()(
        d3.rollups(
          list,
          (same) => d3.mean(same, (point) => point[1]),
          (point) => point[0],
        ),
      );
    const dashes = (list) => list.map(([left, top]) => `M${left - size},${top}h${2 * size}`);
    const line = (lists) => lists.flatMap(steady ? dashes : joined).join("");
    const dots = (lists) => lists.flatMap((list) => list.map((point) => `M${point}h0`)).join("");
    const path = (name, paint, d, width, more) =>
      d && shape("path", { class: name, d, stroke: colour(paint), "stroke-width": width, ...more });

    const [measured, fit] = [points(this.measured, gene), line(points(this.fit, gene))];
    const other = regulator === undefined ? [] : points(this.measured, regulator);
    const foot = box.y + box.height + 9;
    return [
      shape("rect", { ...box, rx: 4, fill: colour("wash") }),
      shape(
        "g",
        { fill: "none", "stroke-linecap": "round", "stroke-linejoin": "round" },
        path("regulator", "regulator", steady ? "" : line(other), 1.2),
        path("regulator", "regulator", dots(other), 0.8 * size, { opacity: 0.7 }),
        path("mean", "part", steady || fit ? "" : line(measured), 1),
        path("part", "part", line(points(this.part, gene)), 1.5, { "stroke-dasharray": "2 4" }),
        path("fit", "fit", fit, 2),
        path("measured", "ink", dots(measured), size, { opacity: 0.8 }),
        this.crosses(gene, series, x, y),
      ),
      !steady && label(box.x + 2, foot, rounded(span[0])),
      !steady && label(box.x + box.width - 2, foot, atTime(span[1]).replace(/^time /, ""), END),
    ];
  }

  /** A discounted value would flatten the others, so it stands at the chart's edge. */
  crosses(gene, series, x, y) {
    const high = this.high[this.measured.rows.get(gene)];
    return (this.discounted.get(gene) ?? []).flatMap(([sample, , level]) =>
      series
        .filter(({ samples }) => samples.includes(sample))
        .map(({ times, samples }) => {
          const at = [x(times[samples.indexOf(sample)]), y(level >= high ? 1 : 0)];
          const d = `M${at}m-4,-4l8,8m0,-8l-8,8`;
          const title = shape("title", {}, `${rounded(level)}: discounted as an outlier`);
          const cross = { class: "discounted", d, stroke: colour("represses"), "stroke-width": 2 };
          return shape("path", cross, title);
        }),
    );
  }
}

const keyEntry = (mark, paint, text) =>
  element("span", {}, element("span", { style: `color: ${colour(paint)}` }, mark), ` ${text}`);

const courses = new Courses(report.courses);
