// The map of a search: a row for each page and command, and an arc for each join between them.

import { el, svg } from "./dom.js";
import { panel } from "./components.js";
import { commandLink, readLink } from "./addresses.js";

const MAPPED_HITS = 6;
const ROW = 26; // pixels, as in the stylesheet
const GUTTER = 56;

export function mapPanel(hits) {
  if (!hits.length) return null;
  const { nodes, joins } = graphOf(hits);
  const order = [...nodes.keys()];
  const arcs = joins.map((join) => arc(order.indexOf(join.from), order.indexOf(join.to), join.kind));

  function highlight(key) {
    joins.forEach(({ from, to }, index) => arcs[index].classList.toggle("lit", key === from || key === to));
  }

  const rows = [...nodes].map(([key, { kind, mark, link }]) => {
    const [on, off] = [() => highlight(key), () => highlight(null)];
    const events = { onmouseenter: on, onfocusin: on, onmouseleave: off, onfocusout: off };
    return el(`li.${kind}`, events, el("span.mark", { "aria-hidden": true }, mark), link);
  });
  const drawing = svg("svg", { width: GUTTER, height: ROW * rows.length, "aria-hidden": true }, arcs);
  const legend = el("p.legend", "● result", "  ○ links to a result", "  ◆ command");
  return panel("Map", el("div.map", drawing, el("ul", rows)), legend);
}

/** A result is followed by what joins it, which keeps most arcs short. */
function graphOf(hits) {
  const [nodes, joins] = [new Map(), []];
  const ranks = new Map(hits.map((hit, index) => [hit.page_id, index]));
  const pageNode = (id) =>
    ranks.has(id)
      ? { kind: "result", mark: `${ranks.get(id) + 1}`, link: readLink(id, hits[ranks.get(id)].title) }
      : { kind: "linking", link: readLink(id, id) };
  const mapped = hits.slice(0, MAPPED_HITS);
  for (const { page_id: id, command, via = [] } of mapped) {
    nodes.set(id, pageNode(id));
    if (command?.name) {
      nodes.set(`${id}#command`, { kind: "command", link: commandLink(command.name, id) });
      joins.push({ from: `${id}#command`, to: id, kind: "command" });
    }
    for (const from of via) {
      if (!mapped.some((hit) => hit.page_id === from)) nodes.set(from, pageNode(from));
      joins.push({ from, to: id, kind: "link" });
    }
  }
  return { nodes, joins };
}

function arc(fromRow, toRow, kind) {
  const [start, end] = [fromRow, toRow].map((row) => ROW * (row + 0.5));
  const bend = GUTTER - Math.min(1.25 * GUTTER, 10 + 9 * Math.abs(fromRow - toRow));
  return svg(`path.${kind}`, { d: `M${GUTTER} ${start} C${bend} ${start} ${bend} ${end} ${GUTTER} ${end}` });
}
