// The panel beside the picture: the hubs, or the edges of the chosen gene.

const MOST_HUBS = 20;
const MOST_PARTNERS = 100;
const CANDIDATES = 3;

/** Each gene that has targets among `edges`, with how many of each sign. The largest is first. */
function hubsOf(edges, directed) {
  const hubs = new Map();
  for (const { regulator, target, sign } of edges) {
    for (const gene of directed ? [regulator] : [regulator, target]) {
      if (!hubs.has(gene)) hubs.set(gene, { gene, total: 0, "+": 0, "-": 0, "": 0 });
      hubs.get(gene).total += 1;
      hubs.get(gene)[sign] += 1;
    }
  }
  return [...hubs.values()].sort((a, b) => b.total - a.total);
}

function hubPanel(hubs, directed, geneLink) {
  const rows = hubs.slice(0, MOST_HUBS).map((hub) => {
    const bars = ["+", "-", ""]
      .filter((sign) => hub[sign])
      .map((sign) =>
        element("span", {
          style: `width: ${(100 * hub[sign]) / hubs[0].total}%; background: ${signColour(sign)}`,
          title: `${effectOf(sign, directed)}: ${hub[sign]}`,
        }),
      );
    const stack = element("span", { class: "stack" }, ...bars);
    const total = element("span", {}, whole(hub.total));
    return element("div", { class: "row" }, geneLink(hub.gene), stack, total);
  });
  const caption = `The genes with the most ${directed ? "targets" : "partners"} among the edges shown.`;
  return [element("h3", {}, "Hubs"), element("p", { class: "caption" }, caption), ...rows];
}

/** `shown` are the gene's edges that pass the slider, and `hidden` its others. */
function genePanel(gene, { shown, hidden, groups, asTarget, asRegulator }, directed, geneLink) {
  const edgeRow = (edge) => {
    const effect = effectOf(edge.sign, directed);
    return element(
      "div",
      { class: edge.called ? "row" : "row uncalled" },
      geneLink(partnerOf(gene, edge)),
      element("span", { class: effect }, effect),
      element("span", {}, rounded(edge.score)),
    );
  };
  const groupRow = ([members, probability]) =>
    element("div", { class: "row group" }, members, element("span", {}, rounded(probability)));
  const part = (title, rows) => [element("h4", {}, title), ...rows];
  const partners = (title, edges, untested) => {
    if (untested && !edges.length) return part(title, [untested]);
    const more = edges.length > MOST_PARTNERS ? ["The edge table has the rest."] : [];
    const rows = edges.slice(0, MOST_PARTNERS).map(edgeRow);
    return part(`${title} (${whole(edges.length)})`, [...rows, ...more]);
  };
  const incoming = (edges) => edges.filter((edge) => edge.target === gene || !directed);
  const outgoing = shown.filter((edge) => edge.regulator === gene);
  const candidates = incoming(hidden).slice(0, CANDIDATES);
  return [
    ...partners(directed ? "Its regulators" : "Its partners", incoming(shown), asTarget),
    ...(groups.length ? part("Regulated by one of", groups.map(groupRow)) : []),
    ...(candidates.length ? part("Next best, not shown", candidates.map(edgeRow)) : []),
    ...(directed ? partners("Its targets", outgoing, asRegulator) : []),
  ];
}

const partnerOf = (gene, edge) => (edge.target === gene ? edge.regulator : edge.target);
