// A research answer, with its citations.

import { readLink } from "./addresses.js";
import { counted, deniedPages, notices, panel, sourceLink } from "./components.js";
import { el, outsideLink } from "./dom.js";
import { renderMarkdown } from "./markdown.js";

const ENDINGS = {
  answered: "Answered.",
  not_found: "Nothing found.",
  denied: "Found, but closed to you.",
  timed_out: "The run met its deadline, so this is incomplete.",
  cancelled: "The run was stopped, so this is incomplete.",
  failed: "The run failed.",
};
const ISSUE_KEY = /^[A-Z][A-Z\d_]*-\d+$/; // a page's id is in lower case
const MARKER = /\[(\d+)\]/;

export function ending({ status, outcome, notices: noted }) {
  if (status === "completed" && outcome === "answered" && noted?.open_parts) return "Partly answered.";
  return ENDINGS[status] ?? ENDINGS[outcome] ?? status;
}

/** Returns the view's content and its aside. `actions` stand under the heading. */
export async function renderAnswer(reply, actions, signal) {
  const written = { text: reply.answer };
  const quotes = reply.extractive ? [] : reply.citations.map((one) => ({ ...one, text: one.quote }));
  const render = await renderMarkdown([written, ...quotes], signal);
  const manner = reply.extractive && reply.citations.length ? ", in verbatim quotes: no model wrote this" : "";
  const facts = el("span.quiet", ` ${counted(reply.citations.length, "citation")}${manner}`);
  const remarks = [
    ...Object.entries(reply.notices ?? {}).map(([code, text]) => (code === reply.status ? withoutTool(text) : text)),
    ...(reply.removed ?? []).map(({ reason }) => `Removed by a check: ${reason}`),
    reply.truncated && "The answer was cut to fit its budget.",
  ];
  const content = [
    el("h1.verdict", el(ending(reply) === ENDINGS.answered ? "span.strong" : "span.weak", ending(reply)), facts),
    notices({ notices: remarks.filter(Boolean) }),
    actions,
    deniedPages(reply),
    reply.answer && el("article.card", withMarkers(render(written), reply.citations)),
  ];
  return [content, citations(reply, quotes.map(render))];
}

/** The notice of an unfinished run tells an agent which tool goes on. A person has a button for it. */
const withoutTool = (notice) => notice.replace("research_resume", "Resume");

/** Turns each [1] into a link to what it cites. In code or in a quote, it is the document's own text. */
function withMarkers(prose, cited) {
  prose.normalize();
  const texts = [...prose.querySelectorAll(":not(code, a, a *, blockquote *)")].flatMap((one) => [...one.childNodes]);
  const marker = (number) => {
    const citation = cited[number - 1];
    return citation ? el("span.marker", { title: citation.title }, citedLink(citation, `[${number}]`)) : `[${number}]`;
  };
  for (const text of texts.filter((node) => node instanceof Text)) {
    text.replaceWith(...text.data.split(MARKER).map((piece, index) => (index % 2 ? marker(piece) : piece)));
  }
  return prose;
}

function citedLink({ id, url }, label) {
  return ISSUE_KEY.test(id) ? outsideLink(url, label) : readLink(id, label);
}

function citations({ citations: cited }, quotes) {
  const item = (citation, index) =>
    el(
      "li.citation",
      citedLink(citation, citation.title || citation.id),
      sourceLink(citation.url),
      quotes[index] && el("blockquote", quotes[index]),
    );
  return cited.length > 0 && panel("Citations", el("ol.steps", cited.map(item)));
}
