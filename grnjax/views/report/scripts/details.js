// The panel that tells of the chosen gene, or gives the evidence for the chosen edge.

const MOST_PARTNERS = 100;
const CANDIDATES = 3;
const MOST_RIVALS = 5;

const link = (key, text, onclick, style) =>
  element("button", { class: `link ${style}`, "data-key": key, onclick }, text);

const geneLink = (gene) => link(`gene ${gene}`, names[gene], () => choose({ gene }), "gene");

function edgeLink(edge) {
  const effect = effectOf(edge.sign);
  const button = link(`edge ${edge.row}`, effect, () => choose({ edge }), `edge ${effect}`);
  return fill(button, { title: "Show the evidence for this edge" }, []);
}

const linkParts = (text) =>
  partsOf(text).map((part) => (geneNumbers.has(part) ? geneLink(geneNumbers.get(part)) : part));

const linkGenes = (value) =>
  typeof value === "string" ? folded(value, linkParts) : cellText(value);

const part = (title, ...content) => [element("h4", {}, title), ...content.flat()];
const sentence = (...content) => element("p", {}, ...content);

/** A table of edges, which names the gene at their other end from `gene`. */
function edgeList(gene, list, noun) {
  const row = (edge) =>
    element(
      "tr",
      { class: edge.called ? undefined : "uncalled" },
      [geneLink(partnerOf(gene, edge)), edgeLink(edge)].map((cell) => element("td", {}, cell)),
      element("td", { class: "number" }, rounded(edge.score)),
      element("td", {}, cellText(edge.called)),
    );
  const headings = [noun, "edge", report.score_name, "called"].map((text, place) =>
    element("th", { scope: "col", class: place === 2 ? "number" : undefined }, text),
  );
  const body = element("tbody", {}, list.slice(0, MOST_PARTNERS).map(row));
  return [
    element("table", {}, element("thead", {}, element("tr", {}, headings)), body),
    list.length > MOST_PARTNERS && sentence("The table of edges has the rest."),
  ];
}

const groupsOf = (gene) =>
  recordsOf("groups", "target", isNamed(gene)).map(({ regulators, probability }) =>
    element(
      "p",
      { class: "group" },
      "One of ",
      linkParts(regulators),
      ` acts on it, with a probability of ${rounded(probability)}.`,
    ),
  );

function chartOf(gene, width, regulator) {
  if (!courses.has(gene)) {
    const holder = gene < report.measured ? "file" : "run";
    return [sentence(`This ${holder} does not hold the levels of ${names[gene]}.`)];
  }
  const both = regulator !== gene && courses.has(regulator);
  const [svg, key] = [
    courses.chart(gene, width, both ? regulator : undefined),
    courses.key([gene]),
  ];
  if (both) {
    key.firstChild.append(` ${names[gene]} (left axis)`);
    key.append(keyEntry("●", "regulator", `${names[regulator]} (right axis)`));
  }
  const onclick = () => saveDrawing(svg, names[gene]);
  const save = element("button", { class: "save", onclick }, "Save SVG");
  const notes = [`As ${courses.unit}`, courses.describeFit(gene)].filter(Boolean).join(". ");
  return [svg, key, element("p", { class: "caption" }, `${notes}. `, save)];
}

function geneDetails(gene, width) {
  const own = edgesOf(gene);
  const partners = (title, list, noun, untested) => {
    const [called, others] = [true, false].map((is) => list.filter((edge) => edge.called === is));
    const listed = [...called, ...others.slice(0, CANDIDATES)];
    return part(
      `${title} (${whole(called.length)} called)`,
      untested && sentence(untested),
      listed.length > 0 && edgeList(gene, listed, noun),
      !listed.length && !untested && sentence("None scores enough to be in this file."),
    );
  };
  const [silent] = recordsOf("not_assessable", "regulator", isNamed(gene));
  const asTarget = report.untested?.includes(gene) && "Not tested: it was not taken as a target.";
  const asRegulator = report.regulators.includes(gene)
    ? silent && `Not assessable: ${silent.reason}.`
    : "Not tested: it is not a listed regulator.";
  const incoming = own.filter((edge) => edge.target === gene || !directed);
  const outgoing = own.filter((edge) => edge.regulator === gene);
  const changes = recordsOf("changes", "gene", isNamed(gene)).map((row) =>
    sentence(
      `In ${row.condition}, its log2 change is ${rounded(row.log2_change)} at ${atTime(row.time)}`,
      ` (FDR ${rounded(row.fdr)}).`,
    ),
  );
  const scored = hasEdges && gene < report.measured;
  return [
    identifiers[gene] && identifiers[gene] !== names[gene] && sentence(identifiers[gene]),
    ...changes.slice(0, CANDIDATES),
    ...(views.get(gene)?.sentences.map((text) => sentence(text)) ?? []),
    views.has(gene) && sentence(element("a", { href: "#regulator-card" }, "See its targets")),
    ...chartOf(gene, width),
    ...(scored
      ? partners(
          directed ? "Its regulators" : "Its partners",
          incoming,
          directed ? "regulator" : "gene",
          asTarget,
        )
      : []),
    ...groupsOf(gene),
    ...(scored && directed ? partners("Its targets", outgoing, "target", asRegulator) : []),
  ];
}

/** What speaks for an edge, in sentences. */
function groundsOf(edge, facts) {
  const [regulator, target] = [names[edge.regulator], names[edge.target]];
  const plain = directed
    ? `It rests on how well the level of ${regulator} predicts that of ${target}.`
    : "It rests on how the two levels vary together, which shows no direction.";
  // The default method weighs a strain's difference apart from the regression.
  const strain = "lag" in facts && report.perturbed.includes(edge.regulator);
  const dynamics = strain
    ? `It rests on how ${target} differs where ${regulator} was perturbed, and on the time courses.`
    : plain;
  const support = {
    regulon:
      `It rests on association: ${target} moves with the known targets of ${regulator}, ` +
      "as it also would under a regulator that acts alike.",
    "": "Neither the time courses nor association support it.",
  };
  const differences = recordsOf("dependents", "gene", isNamed(edge.target))
    .filter((row) => row.perturbed === regulator)
    .map((row) => `In ${row.condition}, its log2 change reaches ${rounded(row.log2_change)}.`);
  return [
    "in_prior" in facts && `The prior ${facts.in_prior ? "lists" : "does not list"} this edge.`,
    "given" in facts && `The network that you gave ${facts.given ? "has" : "lacks"} this edge.`,
    support[facts.support] ?? (edge.called ? dynamics : dynamics.replace("It", "Its score")),
    ...differences,
    strain && edge.called && facts.effect === null && "The fit may show little of such an edge.",
    "It need not be direct binding.",
  ];
}

function edgeDetails(edge, width) {
  const { regulator, target } = edge;
  const facts = recordAt(edgeColumns, edge.row);
  const shown = {
    effect: () => {
      const [size, low, high] = ["", "_low", "_high"].map((end) => rounded(facts[`effect${end}`]));
      return `${size} (95% interval ${low} to ${high})`;
    },
    lag: () => `${rounded(facts.lag)} ${report.time_unit}`,
  };
  const told = ["sign", "effect_low", "effect_high", "in_prior", "given", "basis", "support"];
  const obvious = (name) => name === "called" || (name === "score" && report.score_name !== name);
  const terms = edgeColumns
    .filter(({ name }) => !told.includes(name))
    .map(({ name, meaning }) => [
      element("dt", {}, name === "score" ? report.score_name : heading(name)),
      element(
        "dd",
        {},
        facts[name] === null ? "not estimated" : (shown[name]?.() ?? cellText(facts[name])),
        element("small", {}, !obvious(name) && meaning),
      ),
    ]);
  const rivals = edgesOf(target).filter(
    (other) => other !== edge && (other.target === target || !directed),
  );
  const alike = recordsOf("drivers", "regulator", (name) => name !== null)
    .map((row) =>
      [row.regulator, ...partsOf(row.look_alikes || "")].filter((name) => geneNumbers.has(name)),
    )
    .filter((group) => group.some(isNamed(regulator)))
    .flat()
    .filter((name) => !isNamed(regulator)(name));
  return [
    element("dl", { class: "facts" }, ...terms),
    ...part("What it rests on", sentence(groundsOf(edge, facts).filter(Boolean).join(" "))),
    ...part("Both time courses", chartOf(target, width, regulator)),
    ...part(
      `Rivals: other ${directed ? "regulators" : "partners"} of ${names[target]}`,
      rivals.length
        ? edgeList(target, rivals.slice(0, MOST_RIVALS), directed ? "regulator" : "gene")
        : sentence("None scores enough to be in this file."),
      groupsOf(target),
      alike.length > 0 &&
        sentence(
          `As a driver, ${names[regulator]} cannot be told from `,
          linkParts([...new Set(alike)].join(", ")),
          ".",
        ),
    ),
  ];
}

function showDetails({ gene, edge }) {
  const panel = byId("panel");
  const width = panel.clientWidth - 36;
  const title = edge
    ? [
        geneLink(edge.regulator),
        ` ${directed ? effectOf(edge.sign) : "is linked to"} `,
        geneLink(edge.target),
      ]
    : names[gene];
  const close = element("button", { id: "close", onclick: () => choose({}) }, "Close");
  refill(
    panel,
    element("div", { class: "bar" }, element("h3", { class: "name" }, title), close),
    ...(edge ? edgeDetails(edge, width) : geneDetails(gene, width)),
  );
}
