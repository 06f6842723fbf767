// The panel that tells of the chosen gene, or gives the evidence for the chosen edge.

const MOST_PARTNERS = 100;
const CANDIDATES = 3;
const MOST_RIVALS = 5;

const link = (key, text, onclick, style) =>
  element("button", { class: `link ${style}`, "data-key": key, onclick }, text);

const geneLink = (gene) => link(`gene ${gene}`, names[gene], () => choose({ gene }), "gene");

function edgeLink(edge) {
  const effect = effectOf(edge.sign);
  const button = link(
    `edge ${edge.row}`,
    effect,
    () => choose({ edge }),
    `edge ${SIGN_NAMES[edge.sign]}`,
  );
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

function chartOf(gene, width, { regulator, fitted = true } = {}) {
  if (!courses.has(gene)) {
    const outside = report.top
      ? `it is not among the ${whole(report.top)} that --top kept`
      : "the data lack it";
    const reason = gene < report.measured ? "this file had no room for it" : outside;
    return [sentence(`${names[gene]} has no chart: ${reason}.`)];
  }
  const both = regulator !== gene && courses.has(regulator);
  const svg = courses.figure(gene, width, { regulator: both ? regulator : undefined, fitted });
  const onclick = () => saveDrawing(svg, names[gene]);
  const save = element("button", { class: "save", onclick }, "Save SVG");
  const fit = fitted && courses.describeFit(gene);
  return [svg, element("p", { class: "caption" }, fit && `${fit}. `, save)];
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
    changes.length > CANDIDATES && sentence(`In all, it changes in ${changes.length} conditions.`),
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

/** The default method weighs a strain's difference apart from the regression that gives its fit. */
const restsOnStrain = (edge, facts) => "lag" in facts && perturbed.has(edge.regulator);
const bypassesFit = (edge, facts) =>
  facts.support === "regulon" ||
  (restsOnStrain(edge, facts) && edge.called && facts.effect === null);

/** What speaks for an edge, in sentences. */
function groundsOf(edge, facts) {
  const [regulator, target] = [names[edge.regulator], names[edge.target]];
  const strain = restsOnStrain(edge, facts);
  const rests = `${edge.called ? "It" : "Its score"} rests on`;
  const dynamics = !directed
    ? `${rests} how the two levels vary together, which shows no direction.`
    : strain
      ? `${rests} how ${target} differs where ${regulator} was perturbed, and on the time courses.`
      : `${rests} how well the level of ${regulator} predicts that of ${target}.`;
  const support = {
    regulon:
      `${rests} ${facts.in_prior ? "that and on " : ""}association: ${target} resembles the known ` +
      `targets of ${regulator} more than most genes do, as it also would under a regulator that ` +
      "acts alike.",
    "":
      facts.data_score === null
        ? "Association does not support it, and the time courses were not tried on this target."
        : "Neither the time courses nor association support it.",
  };
  const differences = recordsOf("dependents", "gene", isNamed(edge.target))
    .filter((row) => row.perturbed === regulator)
    .map((row) => `In ${row.condition}, its log2 change reaches ${rounded(row.log2_change)}.`);
  const levels = courses.contrast(edge.target, edge.regulator);
  const borrowed = facts.support === "regulon" && edge.sign && facts.effect === null;
  return [
    "in_prior" in facts && `The prior ${facts.in_prior ? "lists" : "does not list"} this edge.`,
    "given" in facts && `The network that you gave ${facts.given ? "has" : "lacks"} this edge.`,
    support[facts.support] ?? dynamics,
    ...differences,
    levels &&
      `With ${regulator} perturbed, it settles near ${levels[0]}; otherwise near ${levels[1]}.`,
    borrowed && "Its sign is the one that you gave, or else a guess from which genes move alike.",
    strain &&
      bypassesFit(edge, facts) &&
      "The method gives such an edge no effect or fit, as genes that move with it share the credit.",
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
    ...part(
      "Both time courses",
      chartOf(target, width, { regulator, fitted: !bypassesFit(edge, facts) }),
    ),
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
        ` ${directed || edge.sign ? effectOf(edge.sign) : "is linked to"} `,
        geneLink(edge.target),
        !edge.called && "?",
      ]
    : names[gene];
  const close = element("button", { id: "close", onclick: () => choose({}) }, "Close");
  refill(
    panel,
    element("div", { class: "bar" }, element("h3", { class: "name" }, title), close),
    ...(edge ? edgeDetails(edge, width) : geneDetails(gene, width)),
  );
}
