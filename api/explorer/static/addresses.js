// The address of each view, such as #search?q=retries. It is in the fragment, so no question reaches an access log.

import { el } from "./dom.js";

const filled = (entries) => [...entries].filter(([, value]) => value);

export function address(view, parameters) {
  return `#${view}?${new URLSearchParams(filled(Object.entries(parameters)))}`;
}

export function currentPlace() {
  const [, view, query] = /^#?([^?]*)\??(.*)$/s.exec(location.hash);
  return { view, parameters: Object.fromEntries(filled(new URLSearchParams(query))) };
}

/** A link to a page, a section or a chunk. */
export const readLink = (id, ...label) => el("a", { href: address("read", { q: id }) }, label);

export function commandLink(name, pageId) {
  const { source } = splitPageId(pageId);
  return el("a", { href: address("command", { q: source ? `${source}:${name}` : name }) }, name);
}

export function splitPageId(pageId) {
  const colon = pageId.lastIndexOf(":");
  return { source: pageId.slice(0, Math.max(colon, 0)), path: pageId.slice(colon + 1) };
}
