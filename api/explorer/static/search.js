// The search view: the passages, why each ranks where it does, and the route to them.

import { codeLink, commandLink, readLink } from "./addresses.js";
import { columns, counted, deniedPages, inWords, notices, panel, sourceLink } from "./components.js";
import { el } from "./dom.js";
import { mapPanel } from "./map.js";
import { renderMarkdown } from "./markdown.js";
import { callTool } from "./server.js";
import { curlLine, recordLine, shellPanel, wordsLine } from "./shell.js";
import { verdict, whyNotEnough } from "./verdict.js";

export async function searchView(asked, { namespace, signal }) {
  const { q: query, also = "", path, source, tag, limit, rerank } = asked;
  const options = { limit: Number(limit) || undefined, rerank: rerank ? true : undefined, explain: true };
  const hints = also.split(";").map((hint) => hint.trim()).filter(Boolean);
  const given = { query, also: hints.length ? hints : undefined, path, source, tag, ...options };
  const started = performance.now();
  const reply = await callTool("search", given, signal);
  const milliseconds = Math.round(performance.now() - started);
  const { results: hits, route = [] } = reply;
  const passages = hits.map(passagesOf);
  const render = await renderMarkdown(passages.flat(), signal);
  return columns(
    [
      el("h1.verdict", verdict(reply), el("span.quiet", ` ${counted(hits.length, "page")} in ${milliseconds} ms`)),
      hints.length > 0 && el("p.also.quiet", `Also searched for: ${hints.join("; ")}`),
      whyNotEnough(reply, asked),
      notices(reply),
      deniedPages(reply),
      hits.map((hit, index) => hitCard(hit, index + 1, passages[index], render, hits)),
    ],
    [
      mapPanel(hits),
      route.length > 0 && panel("Route", el("ol.steps", route.map((step) => el("li", step)))),
      shellPanel(
        curlLine("search", given),
        wordsLine(namespace, route),
        hits[0] && recordLine(namespace, hits[0].id),
      ),
    ],
  );
}

/** A result's best passage, then those in `more`. */
function passagesOf(hit) {
  return [hit, ...(hit.more ?? []).map((passage) => ({ ...passage, page_id: hit.page_id, url: hit.url }))];
}

function hitCard(hit, rank, [best, ...more], render, hits) {
  const text = (passage) => [
    passage.line && el("p.place", codeLink(passage.id, `${hit.file}:${passage.line}`)),
    render(passage),
    passage.truncated && el("p", readLink(passage.id, "Read the whole passage")),
  ];
  return el(
    "article.card",
    el(
      "h2",
      el("span.mark", { "aria-hidden": true }, `${rank}`),
      readLink(hit.id, hit.title, hit.heading && el("span.heading", ` › ${hit.heading}`)),
    ),
    sourceLink(hit.url),
    hit.command?.name && commandNote(hit),
    text(best),
    more.map((one) => el("section.more", el("h3", readLink(one.id, moreLabel(one, hit))), text(one))),
    signals(hit, hits),
  );
}

/** A passage has no heading if it is in the result's own section, or before the page's first heading. */
function moreLabel({ id, heading }, hit) {
  const sectionOf = (passageId) => passageId.replace(/~\d+$/, "");
  return heading ?? (sectionOf(id) === sectionOf(hit.id) ? "More of this section" : "Introduction");
}

function commandNote({ command, page_id }) {
  const since = command.deprecated_since && `Deprecated since ${command.deprecated_since}.`;
  const warning = (since || command.deprecated) && el("strong", ` ${since ?? command.deprecated}`);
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
