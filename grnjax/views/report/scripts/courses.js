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

  /** What the marks in the charts of these genes are: each a sign, its colour and its meaning. */
  marks(genes, { regulator, fitted = true } = {}) {
    const any = (source) => genes.some((gene) => source.has(gene));
    const both = regulator !== undefined;
    return [
      ["●", "ink", both ? `${names[genes[0]]} (left axis)` : "measured"],
      both && ["●", "regulator", `${names[regulator]} (right axis)`],
      fitted && any(this.fit.rows) && ["━", "fit", "fit"],
      fitted && any(this.part.rows) && ["┅", "part", `without ${this.lacking}`],
      any(this.discounted) && ["×", "represses", "discounted, off the scale"],
      this.strainOf(regulator).length > 0 && ["○", "represses", `${names[regulator]} perturbed`],
    ].filter(Boolean);
  }

  key(genes) {
    const entry = ([mark, paint, text]) =>
      element("span", {}, element("span", { style: `color: ${colour(paint)}` }, mark), ` ${text}`);
    return element("p", { class: "key" }, this.marks(genes).map(entry));
  }

  /** The steady states in which a gene was perturbed. A perturbed series has its own panel. */
  strainOf(gene) {
    const { samples = [] } = this.series.find(({ steady }) => steady) ?? {};
    return samples.filter((sample) => perturbed.get(gene)?.has(sample));
  }

  /** A gene's mean in the steady states where `regulator` was perturbed, and its median in others. */
  contrast(gene, regulator) {
    const own = this.strainOf(regulator);
    if (!own.length || !this.has(gene)) return null;
    const row = this.measured.rows.get(gene);
    const level = d3.interpolateNumber(this.low[row], this.high[row]);
    const rest = this.series.at(-1).samples.filter((sample) => !own.includes(sample));
    const share = (sample) => this.measured.share(gene, sample);
    const levels = [d3.mean(own, share), d3.median(rest, share)].map(level);
    return levels.some(isNaN) ? null : levels.map((value) => Number(value.toPrecision(2)));
  }

  /** A chart with its own title and key, which can be saved and understood alone. */
  figure(gene, available, options) {
    const svg = this.chart(gene, available, options);
    const lines = [["", "ink", `${names[gene]}, as ${this.unit}`], ...this.marks([gene], options)];
    let [x, y] = [0, svg.viewBox.baseVal.height + 6];
    for (const [mark, paint, text] of lines) {
      const width = widthOf(`${mark} ${text}`) + 14;
      if (x && x + width > available) [x, y] = [0, y + 17];
      svg.append(label(x, y, [shape("tspan", { fill: colour(paint) }, mark), ` ${text}`]));
      x += width;
    }
    const [width, height] = [Math.max(svg.viewBox.baseVal.width, available, x), y + 10];
    return fill(svg, { viewBox: `0 0 ${width} ${height}`, width, height }, []);
  }

  /** The chart of one gene, perhaps with its `regulator` on a second axis, or not `fitted`. */
  chart(gene, available, options = {}) {
    const { regulator } = options;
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
        parts.push(shape("g", { class: "panel" }, heading, this.panel(gene, series, box, options)));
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

  panel(gene, series, box, { regulator, fitted = true }) {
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

    const measured = points(this.measured, gene);
    const [fit, part] = [this.fit, this.part].map((of) => fitted && line(points(of, gene)));
    const rings = (steady ? this.strainOf(regulator) : []).map((sample) => {
      const [place, share] = [series[0].samples.indexOf(sample), this.measured.share(gene, sample)];
      const ring = {
        class: "strain",
        cx: x(place),
        cy: y(share),
        r: 5,
        stroke: colour("represses"),
      };
      return share !== null && shape("circle", ring);
    });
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
        path("part", "part", part, 1.5, { "stroke-dasharray": "2 4" }),
        path("fit", "fit", fit, 2),
        path("measured", "ink", dots(measured), size, { opacity: 0.8 }),
        this.crosses(gene, series, x, y),
        rings,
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

const courses = new Courses(report.courses);
