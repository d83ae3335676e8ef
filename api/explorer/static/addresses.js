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

/** A link to the source code of an object, a file or a passage. */
export const codeLink = (id, ...label) => el("a", { href: address("code", { q: id }) }, label);

export const commandLink = (name, pageId) => el("a", { href: address("command", { q: inSourceOf(pageId, name) }) }, name);

export function inSourceOf(pageId, name) {
  const { source } = splitPageId(pageId);
  return source ? `${source}:${name}` : name;
}

/** The id of the section that `url` points at on its page. An id escapes other characters than a URL does. */
export function sectionId(pageId, url) {
  const anchor = url.split("#")[1];
  return anchor ? `${pageId}#${anchor.replace(/[:,~]|%[\dA-F]{2}(%[89AB][\dA-F])*/g, asInId)}` : pageId;
}

function asInId(written) {
  const character = decodeURIComponent(written);
  return /[%:#~{},`]/.test(character) ? `%${character.charCodeAt(0).toString(16).toUpperCase()}` : character;
}

export function splitPageId(pageId) {
  const colon = pageId.lastIndexOf(":");
  return { source: pageId.slice(0, Math.max(colon, 0)), path: pageId.slice(colon + 1) };
}
