// An error in the server's words, with the ways on from it.

import { address, currentPlace, readLink } from "./addresses.js";
import { button, failure } from "./components.js";
import { el } from "./dom.js";
import { askForToken } from "./identity.js";
import { hasToken } from "./token.js";

const SUGGESTIONS = /^(.*\. (?:Did you mean|Similar ids:) )(.+)([.?])$/s;

export function problemView(error, tools, tryAgain) {
  if (error.code === "unauthenticated") {
    const message = hasToken() ? error.message : "This server needs a token.";
    return failure({ message }, button("Enter a token", askForToken));
  }
  const { view, parameters } = currentPlace();
  if (error.code === "not_found" && view !== "search") {
    const search = el("a", { href: address("search", { q: parameters.q }) }, "Search for it instead");
    const message = withSuggestionsLinked(error.message, view);
    return failure({ message, requestId: error.requestId }, tools.includes("search") && search);
  }
  const isFinal = ["invalid_input", "not_found", "forbidden"].includes(error.code);
  return failure(error, !isFinal && button("Try again", tryAgain));
}

/** Ids have their commas escaped, so the list can be split at them. */
function withSuggestionsLinked(message, view) {
  const [, opening, list, ending] = SUGGESTIONS.exec(message) ?? [];
  if (!list) return message;
  const link = (name) =>
    view === "command" ? el("a", { href: address(view, { q: unescaped(name) }) }, name) : readLink(name, name);
  return [opening, list.split(", ").map((name, index) => [index > 0 && ", ", link(name)]), ending];
}

function unescaped(name) {
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}
