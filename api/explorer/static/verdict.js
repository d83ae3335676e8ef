// Whether a search's reply is enough and, if it is not, why, and what to try next.

import { address, codeLink, readLink } from "./addresses.js";
import { el } from "./dom.js";

const FILTERS = ["source", "path", "tag"];

export function verdict({ results, sufficient }) {
  if (!results.length) return el("span.weak", "No passage to show.");
  return sufficient ? el("span.strong", "Enough to answer.") : el("span.weak", "These may not answer the question.");
}

/** `asked` has the parameters of the search's address. */
export function whyNotEnough(reply, asked) {
  if (reply.sufficient) return null;
  const filters = FILTERS.filter((name) => asked[name]).map((name) => `${name} “${asked[name]}”`);
  const unfiltered = address("search", { q: asked.q, also: asked.also });
  return el(
    "section.notice",
    { "aria-label": "Why this is not enough" },
    el("p", reason(reply, filters)),
    el("p.actions", filters.length > 0 && el("a", { href: unfiltered }, "Search everything"), nextStep(reply)),
  );
}

function reason({ results, missing, denied_results: denied }, filters) {
  if (!results.length && filters.length) return `No page that you may read matches the ${filters.join(" and the ")}.`;
  if (!results.length) return denied.length ? "Only closed pages match." : "No page matches. Try other words.";
  if (missing) return ["No passage has the words: ", missing.map((word, at) => [at > 0 && ", ", el("b", word)]), "."];
  return "The passages have the question's words, but no single one covers it well.";
}

/** The reply's `next_call`. A wider search has its own link. */
function nextStep({ next_call: call }) {
  if (call?.tool === "list_sources") return el("a", { href: "#" }, "See what is indexed");
  if (call?.tool !== "read") return null;
  const { id, code } = call.arguments;
  return code ? codeLink(id, "Read its code") : readLink(id, "Read the best section");
}
