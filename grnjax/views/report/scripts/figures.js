// Heat maps, lines and bars, as SVG. Python chose what they show, and draws the same for papers.

const PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1c2733"];
const BAR_COLOURS = ["#0072b2", "#7b8794", "#c3ccd6"];
const ROW = 15;
const BOLD = { "font-weight": 700 };

/** A name that can be chosen with the pointer or the keyboard. */
function choosable(text, choose) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose();
  };
  const key = text.textContent;
  const button = { role: "button", tabindex: 0, "data-key": key, onclick: choose, onkeydown };
  return fill(text, button, []);
}

/** The conditions' names above their columns: level where they fit, and else slanted. */
function blockHeadings(blocks, widths) {
  const lines = blocks.map(([name], block) => wrapped(name, widths[block] + 4, 12, 700));
  const slanted = lines.some((own, block) => own.length > (widths[block] < 70 ? 1 : 3));
  const longest = d3.max(blocks, ([name]) => widthOf(name, 12, 700)) ?? 0;
  const draw = (block, left, bottom) => {
    const x = left + widths[block] / 2;
    const turned = { ...BOLD, transform: `rotate(-45 ${x} ${bottom - 6})` };
    if (slanted) return [label(x, bottom - 6, blocks[block][0], turned)];
    const y = (line) => bottom - 10 - 14 * (lines[block].length - 1 - line);
    return lines[block].map((text, line) => label(x, y(line), text, { ...MIDDLE, ...BOLD }));
  };
  const height = slanted ? 0.71 * longest + 16 : 14 * (d3.max(lines, (own) => own.length) ?? 0) + 8;
  return { draw, height, overhang: slanted ? 0.71 * longest - widths.at(-1) / 2 : 0 };
}

function colourBar(x, y, paint, limit, text) {
  const [width, steps] = [150, 50];
  const cells = d3.range(steps).map((step) => {
    const box = { x: x + (step * width) / steps, y, width: width / steps + 0.5, height: 10 };
    return shape("rect", { ...box, fill: paint(((2 * step + 1) / steps - 1) * limit) });
  });
  const ends = [`≤ ${rounded(-limit)}`, "0", `≥ ${rounded(limit)}`];
  const ticks = ends.map((end, place) => label(x + (place * width) / 2, y + 20, end, MIDDLE));
  return [...cells, ...ticks, label(x + width + 10, y + 5, text)];
}

/** As many of a condition's times as fit under it; in a narrow one, their range. */
function timeTicks(times, left, cell, y) {
  const [width, small] = [cell * times.length, { ...MIDDLE, "font-size": 11 }];
  const texts = times.map(rounded);
  const every = Math.ceil((d3.max(texts, (text) => widthOf(text, 11)) + 6) / cell);
  if (every === 1 || times.length >= 3 * every) {
    const shown = d3.range(Math.floor((every - 1) / 2), times.length - (every - 1) / 2, every);
    return shown.map((place) => label(left + (place + 0.5) * cell, y, texts[place], small));
  }
  const range = `${texts[0]}–${texts.at(-1)}`;
  return widthOf(range, 11) <= width + 2 ? [label(left + width / 2, y, range, small)] : [];
}

function heatMap({ rows, blocks, values, label: meaning }, available, choose) {
  const columns = d3.sum(blocks, ([, times]) => times.length);
  const widest = (part) => d3.max(rows, (row) => widthOf(row[part])) ?? 0;
  const left = Math.max(widest(1) + 12, 30);
  const gap = blocks.length > 8 ? 4 : 10;
  const room = available - left - widest(3) - 16 - gap * blocks.length;
  const cell = Math.max(Math.min(room / columns, 84), 3);
  const widths = blocks.map(([, times]) => cell * times.length);
  const starts = d3.cumsum([left, ...widths.map((width) => width + gap)]);
  const headings = blockHeadings(blocks, widths);
  const sizes = values.flat().flatMap((value) => (value === null ? [] : [Math.abs(value)]));
  const limit = Number((d3.quantile(sizes, 0.95) || 1).toPrecision(2));
  const paint = d3.scaleDiverging([limit, 0, -limit], d3.interpolateRdBu).clamp(true);
  const moments = blocks.flatMap(([condition, times], block) =>
    times.map((time, place) => ({ condition, time, x: starts[block] + place * cell })),
  );

  const parts = blocks.flatMap((_, block) => headings.draw(block, starts[block], headings.height));
  let y = headings.height;
  rows.forEach(([gene, name, group, note], row) => {
    if (group !== (rows[row - 1]?.[2] ?? "")) {
      parts.push(label(0, y + (row ? 15 : 7), group, { "font-style": "italic", class: "group" }));
      y += row ? 24 : 16;
    }
    const cells = moments.map(({ condition, time, x }, column) => {
      const value = values[row][column];
      const box = { x, y, width: cell, height: ROW - 1 };
      if (value === null) return shape("rect", { ...box, y: y + 6.5, height: 1, fill: "#c3ccd6" });
      const title = `${name}, ${condition}, ${atTime(time)}: ${Number(value.toPrecision(2))}`;
      return shape("rect", { ...box, fill: paint(value) }, shape("title", {}, title));
    });
    parts.push(
      shape(
        "g",
        { class: "row", "shape-rendering": "crispEdges" },
        choosable(label(left - 6, y + ROW / 2, name, END), () => choose(gene, group)),
        cells,
        note && label(starts.at(-1), y + ROW / 2, note, { fill: colour("muted") }),
      ),
    );
    y += ROW;
  });
  parts.push(...blocks.flatMap(([, times], block) => timeTicks(times, starts[block], cell, y + 9)));
  if (columns) {
    parts.push(label((left + starts.at(-1) - gap) / 2, y + 26, timeLabel, MIDDLE));
    parts.push(...colourBar(left, y + 42, paint, limit, meaning));
  }
  const width = Math.max(
    starts.at(-1) + Math.max(widest(3), headings.overhang) + 4,
    left + 170 + widthOf(meaning),
    widest(2) + 8,
  );
  return drawing(width, y + (columns ? 72 : 4), meaning, parts);
}

const rule = (x1, y1, x2, y2, stroke = colour("muted")) =>
  shape("line", { x1, y1, x2, y2, stroke });

function lines({ rows, blocks, values, low, high, label: meaning }, available, choose) {
  const [left, gap, height] = [48, 24, 380];
  const key = d3.max(rows, ([, name]) => widthOf(name, 13)) + 44;
  const pitch = Math.max((available - left - key) / blocks.length, 130);
  const headings = blockHeadings(
    blocks,
    blocks.map(() => pitch - gap),
  );
  const [top, bottom] = [headings.height + 4, headings.height + height];
  const y = d3.scaleLinear(d3.extent([0, ...low.flat(), ...high.flat()]), [bottom, top]).nice();
  const middle = (top + bottom) / 2;
  const parts = [
    rule(left, top, left, bottom),
    y.ticks(7).map((tick) => label(left - 7, y(tick), rounded(tick), END)),
    y.ticks(7).map((tick) => rule(left - 4, y(tick), left, y(tick))),
    label(10, middle, meaning, { ...MIDDLE, transform: `rotate(-90 10 ${middle})` }),
  ];
  let first = 0;
  blocks.forEach(([, times], block) => {
    const [start, end] = [left + block * pitch + 8, left + (block + 1) * pitch - gap];
    const x = d3.scaleLinear(d3.extent(times), [start, end]);
    const ticks = x.ticks(pitch / 70);
    parts.push(
      headings.draw(block, start, headings.height),
      rule(start - 8, bottom, end, bottom),
      rule(start - 8, y(0), end, y(0), "#c3ccd6"),
      ticks.map((tick) => label(x(tick), bottom + 13, rounded(tick), MIDDLE)),
      ticks.map((tick) => rule(x(tick), bottom, x(tick), bottom + 4)),
      label((start + end) / 2, bottom + 31, timeLabel, MIDDLE),
    );
    rows.forEach((_, row) => {
      const places = d3.range(times.length).filter((at) => values[row][first + at] !== null);
      const [across, up] = [(at) => x(times[at]), (of) => (at) => y(of[row][first + at])];
      const band = d3.area(across, up(low), up(high))(places) ?? "";
      const line = { d: d3.line(across, up(values))(places) ?? "", "stroke-width": 2 };
      const dot = (at) => ({ cx: across(at), cy: up(values)(at), r: 3, fill: PALETTE[row] });
      parts.push(
        shape("path", { d: band, fill: PALETTE[row], "fill-opacity": 0.09 }),
        shape("path", { ...line, class: "line", fill: "none", stroke: PALETTE[row] }),
        places.map((at) => shape("circle", dot(at))),
      );
    });
    first += times.length;
  });
  const right = left + blocks.length * pitch - 8;
  rows.forEach(([gene, name], row) => {
    const at = top + 10 + 22 * row;
    parts.push(
      fill(rule(right, at, right + 20, at, PALETTE[row]), { "stroke-width": 3 }, []),
      choosable(label(right + 26, at, name, { "font-size": 13 }), () => choose(gene)),
    );
  });
  return drawing(right + key, bottom + 42, meaning, ...parts);
}

function bars({ groups, kinds, values, label: meaning }, available) {
  const left = d3.max(groups, (group) => widthOf(group)) + 12;
  const room = Math.max(Math.min(available - left - 200, 420), 150);
  const x = d3.scaleLinear([0, d3.max(values.flat()) || 1], [0, room]);
  const pitch = ROW * kinds.length + 14;
  const parts = groups.flatMap((group, place) => [
    label(left - 8, 22 + place * pitch + (ROW * kinds.length) / 2, group, END),
    ...kinds.flatMap((kind, bar) => {
      const [y, value] = [22 + place * pitch + bar * ROW, values[place][bar] ?? 0];
      return [
        shape("rect", { x: left, y, width: x(value), height: ROW - 2, fill: BAR_COLOURS[bar] }),
        label(left + x(value) + 5, y + 6, `${Number(value.toPrecision(2))} ${kind}`),
      ];
    }),
  ]);
  const title = label(left, 8, meaning, BOLD);
  return drawing(left + room + 190, 14 + groups.length * pitch, meaning, title, parts);
}

/** Draws a figure in `host`, above its caption and a button that saves it as `name`.svg. */
function showFigure(host, figure, name, caption, choose) {
  const { paddingLeft, paddingRight } = getComputedStyle(host);
  const available = host.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
  const svg = { HeatMap: heatMap, Lines: lines, Bars: bars }[figure.kind](
    figure,
    Math.max(available, 420),
    choose,
  );
  const save = { class: "save", "data-key": "save", onclick: () => saveDrawing(svg, name) };
  refill(host, svg, element("figcaption", {}, caption, " ", element("button", save, "Save SVG")));
}
