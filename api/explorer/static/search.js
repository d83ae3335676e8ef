// The search view: the passages, why each ranks where it does, and the route to them.

import { el } from "./dom.js";
import { linksOf } from "./links.js";
import { mapPanel } from "./map.js";
import { renderMarkdown } from "./markdown.js";
import { columns, counted, deniedPages, inWords, notices, panel, sourceLink } from "./components.js";
import { commandLink, readLink } from "./addresses.js";
import { callTool } from "./server.js";
import { commandLine, curlLine, recordLine, shellPanel, wordsLine } from "./shell.js";

export async function searchView({ q: query, also = "", path, source, tag, limit, rerank }, { namespace, signal }) {
  const options = { limit: Number(limit) || undefined, rerank: rerank ? true : undefined, explain: true };
  const hints = also.split(";").map((hint) => hint.trim()).filter(Boolean);
  const given = { query, also: hints.length ? hints : undefined, path, source, tag, ...options };
  const started = performance.now();
  const reply = await callTool("search", given, signal);
  const milliseconds = Math.round(performance.now() - started);
  const { results: hits, route = [] } = reply;
  const named = hits.find((hit) => hit.command?.name);
  return columns(
    [
      el("h1.verdict", verdict(reply), el("span.quiet", ` ${counted(hits.length, "page")} in ${milliseconds} ms`)),
      reply.missing && el("p.quiet", `No passage has: ${reply.missing.join(", ")}`),
      notices(reply),
      deniedPages(reply),
      hits.map((hit, index) => hitCard(hit, index + 1, hits)),
    ],
    [
      mapPanel(hits),
      route.length > 0 && panel("Route", el("ol.steps", route.map((step) => el("li", step)))),
      shellPanel(
        curlLine("search", given),
        named && commandLine(namespace, named.page_id, named.command.name),
        wordsLine(namespace, route),
        hits[0] && recordLine(namespace, hits[0].id),
      ),
    ],
  );
}

function verdict({ results, sufficient }) {
  if (!results.length) return el("span.weak", "No passage to show.");
  return sufficient ? el("span.strong", "Enough to answer.") : el("span.weak", "These may not answer the question.");
}

function hitCard(hit, rank, hits) {
  const section = hit.id.replace(/~\d+$/, "");
  const knownIds = hits.flatMap((one) => [one.page_id, ...(one.via ?? [])]);
  return el(
    "article.card",
    el(
      "h2",
      el("span.mark", { "aria-hidden": true }, `${rank}`),
      el("span", readLink(hit.page_id, hit.title), hit.heading && [" › ", readLink(section, hit.heading)]),
    ),
    sourceLink(hit.url),
    hit.command?.name && commandNote(hit),
    renderMarkdown(hit.text, linksOf(hit, knownIds)),
    hit.truncated && el("p", readLink(hit.id, "Read the whole passage")),
    (hit.more ?? []).map((passage) => furtherPassage(passage, linksOf(hit, knownIds))),
    signals(hit, hits),
  );
}

function furtherPassage({ id, heading, text, truncated }, links) {
  return el(
    "section.more",
    el("h3", readLink(id.replace(/~\d+$/, ""), heading ?? "More of this section")),
    renderMarkdown(text, links),
    truncated && el("p", readLink(id, "Read the whole passage")),
  );
}

function commandNote({ command, page_id }) {
  const warning = command.deprecated_since && el("strong", ` Deprecated since ${command.deprecated_since}.`);
  return el("p.command-note", commandLink(command.name, page_id), " ", command.summary, warning);
}

/** All bars of a search share one scale, so that they can be compared across results. */
function signals({ score = 0, signals: shares = {} }, hits) {
  const largest = Math.max(...hits.flatMap((hit) => Object.values(hit.signals ?? {}).map(Math.abs)));
  const items = Object.entries(shares).map(([name, share]) => {
    const bar = el(share < 0 ? "span.bar.negative" : "span.bar");
    bar.style.setProperty("--share", Math.abs(share) / largest);
    return el("li", `${inWords(name)} `, el("b", decimal(share)), bar);
  });
  return el("ul.signals", { "aria-label": "Signals" }, el("li.score", "score ", el("b", decimal(score))), items);
}

const decimal = (number) => number.toFixed(2).replace("-", "−");
