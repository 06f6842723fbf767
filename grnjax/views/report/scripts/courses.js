// Each gene's data against its fit: a row per gene, and a panel per series.

const GAP = 255; // A level is a byte from 0 to 254 over its gene's range.
const CHART = { left: 52, top: 6, height: 84, heading: 18, axis: 20, gap: 12, label: 130 };

class Courses {
  constructor(data) {
    Object.assign(this, data);
    this.rows = new Map(data.genes.map((gene, row) => [gene, row]));
    this.levels = atob(data.levels);
    this.fit = data.fit && atob(data.fit);
  }

  explainedOf(gene) {
    return this.explained[this.rows.get(gene)] ?? null;
  }

  /** The chart of one gene. The first on a page names the series, and the last the times. */
  chart(gene, available, first, last) {
    const row = this.rows.get(gene);
    const room = (available - CHART.label - CHART.left) / this.series.length;
    const pitch = Math.min(Math.max(Math.floor(room), 92), 480);
    const top = CHART.top + (first ? CHART.heading : 0);
    const bottom = top + CHART.height;
    const levelAt = (y, level) =>
      shape("text", { x: CHART.left - 6, y, "text-anchor": "end" }, rounded(level));
    const chart = shape(
      "svg",
      { width: CHART.left + pitch * this.series.length, height: bottom + (last ? CHART.axis : 4) },
      levelAt(top + 10, this.high[row]),
      levelAt(bottom - 2, this.low[row]),
    );
    this.series.forEach((series, column) => {
      const box = { x: CHART.left + column * pitch, y: top, width: pitch - CHART.gap };
      chart.append(shape("rect", { ...box, height: CHART.height, rx: 4 }));
      chart.append(...this.paths(row, series, box));
      if (first) {
        const name = shortened(series.name, Math.floor(box.width / 6.5));
        chart.append(
          shape("text", { x: box.x, y: top - 7 }, name, shape("title", {}, series.name)),
        );
      }
      if (last && !series.steady) chart.append(...this.timeAxis(series, box, bottom + 14));
    });
    return chart;
  }

  timeAxis({ times }, box, y) {
    const end = `${rounded(times.at(-1))} ${this.time_unit}`;
    return [
      shape("text", { x: box.x + 2, y }, rounded(times[0])),
      shape("text", { x: box.x + box.width - 2, y, "text-anchor": "end" }, end),
    ];
  }

  paths(row, { times, samples, steady }, box) {
    const span = times.at(-1) - times[0];
    const points = (bytes) =>
      samples
        .map((sample, point) => [times[point], bytes.charCodeAt(row * this.samples + sample)])
        .filter(([, level]) => level !== GAP)
        .map(([time, level]) => [
          box.x + 6 + (box.width - 12) * (span ? (time - times[0]) / span : 0.5),
          box.y + 6 + (CHART.height - 12) * (1 - level / (GAP - 1)),
        ]);
    const dots = (list) => list.map((point) => `M${point}h0`).join("");
    const dashes = (list) => list.map(([x, y]) => `M${x - size},${y}h${2 * size}`).join("");
    const line = (list) =>
      meanByTime(list)
        .map((point, i) => `${i ? "L" : "M"}${point}`)
        .join("");
    const measured = points(this.levels);
    const fit = this.fit ? points(this.fit) : [];
    const size = Math.min(5, Math.max(2.5, box.width / samples.length / 1.5));
    return [
      shape("path", { class: "mean", d: steady || fit.length ? "" : line(measured) }),
      shape("path", { class: "fit", d: steady ? dashes(fit) : line(fit) }),
      shape("path", { class: "measured", d: dots(measured), "stroke-width": size }),
    ];
  }
}

function meanByTime(points) {
  const sums = new Map();
  for (const [x, y] of points) {
    const [sum, count] = sums.get(x) ?? [0, 0];
    sums.set(x, [sum + y, count + 1]);
  }
  return [...sums].map(([x, [sum, count]]) => [x, sum / count]);
}
