// The search box, which finds a gene by its symbol or its identifier.

const MOST_MATCHES = 10;
const searchable = [names, identifiers].map((list) => list.map((name) => name.toLowerCase()));

/** The genes whose names hold the text: an exact match first, then by where, then the shortest. */
function matchesOf(text) {
  const wanted = text.trim().toLowerCase();
  const ranks = new Map();
  for (const list of wanted ? searchable : []) {
    list.forEach((name, gene) => {
      const place = name.indexOf(wanted);
      if (place < 0) return;
      const exact = names[gene] === text || identifiers[gene] === text;
      const rank = exact ? 0 : name.length + (place ? 1000 : 0);
      ranks.set(gene, Math.min(rank, ranks.get(gene) ?? Infinity));
    });
  }
  return d3.sort(ranks.keys(), (gene) => ranks.get(gene)).slice(0, MOST_MATCHES);
}

function listenToSearch(search, list) {
  let active = 0;
  const close = () => {
    [list.hidden, active] = [true, 0];
    search.setAttribute("aria-expanded", false);
    search.removeAttribute("aria-activedescendant");
  };
  const pick = (gene) => {
    close();
    choose({ gene });
  };
  // The matches are always found anew, as the text also changes when a gene is chosen elsewhere.
  const open = (step = 0) => {
    const matches = matchesOf(search.value);
    active = (active + step + matches.length) % matches.length || 0;
    const option = (gene, place) => {
      const state = { id: `match-${place}`, role: "option", "aria-selected": place === active };
      const identifier = element(
        "small",
        {},
        identifiers[gene] !== names[gene] && identifiers[gene],
      );
      return element("li", { ...state, onclick: () => pick(gene) }, names[gene], " ", identifier);
    };
    refill(list, matches.length ? matches.map(option) : element("li", {}, "No such gene"));
    list.hidden = false;
    fill(search, { "aria-expanded": true, "aria-activedescendant": `match-${active}` }, []);
    return matches[active];
  };
  search.oninput = () => {
    close();
    if (search.value) open();
    else choose({});
  };
  search.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || !search.value) return;
    event.preventDefault();
    const gene = open(list.hidden ? 0 : step);
    if (!step && gene !== undefined) pick(gene);
  };
  search.onblur = close;
  list.onmousedown = (event) => event.preventDefault(); // which would close it before the click
}
