// What several views show.

import { el, outsideLink, webUrl } from "./dom.js";

export const columns = (content, aside) => el("div.columns", el("div.content", content), el("aside", aside));
export const panel = (title, ...content) => el("section.panel", { "aria-label": title }, el("h2", title), content);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const inWords = (name) => name.replaceAll("_", " ");

export function listPanel(title, items) {
  return items.length > 0 && panel(title, el("ul.plain", items.map((item) => el("li", item))));
}

/** The page on its own site, or its place in a package, which has no link but gives the version. */
export function sourceLink(address) {
  if (!webUrl(address) && !/^(pypi|npm):/.test(address)) return null;
  return el("p.source", outsideLink(address, address.replace(/^https?:\/\//, "")));
}

export function notices(reply) {
  return Object.values(reply.notices ?? {}).map((text) => el("p.notice", { role: "note" }, text));
}

export function deniedPages({ denied_results: pages = [] }) {
  if (!pages.length) return null;
  return el(
    "section.notice",
    { "aria-label": "Closed to you" },
    el("p", el("strong", "Closed to you."), " These pages match, but you need to ask for access:"),
    el("ul", pages.map((page) => el("li", outsideLink(page.url, page.title)))),
  );
}

export function failure(error, action) {
  return el(
    "section.failure",
    { role: "alert" },
    el("p", error.message),
    el("p.actions", action, error.requestId && el("span.quiet", `Request ${error.requestId}`)),
  );
}

export const button = (label, onclick) => el("button", { type: "button", onclick }, label);
