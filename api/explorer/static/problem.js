// An error in the server's words, with the ways on from it.

import { address, currentPlace, readLink } from "./addresses.js";
import { button, failure } from "./components.js";
import { el } from "./dom.js";
import { askForToken } from "./identity.js";
import { hasToken } from "./token.js";

const SUGGESTIONS = /^(.*\. (?:Did you mean|Similar ids:) )(.+?)(\?(?: .*)?|\.)$/s;

export function problemView(error, tools, tryAgain) {
  if (error.code === "unauthenticated") {
    const message = hasToken() ? `The server does not accept your token. ${error.message}` : "This server needs a token.";
    return failure({ message }, button("Enter a token", askForToken));
  }
  const { view, parameters } = currentPlace();
  if (error.code === "not_found" && ["read", "command", "code"].includes(view)) {
    const search = el("a", { href: address("search", { q: parameters.q }) }, "Search for it instead");
    const message = withSuggestionsLinked(error.message, view);
    return failure({ message, requestId: error.requestId }, tools.includes("search") && search);
  }
  const isFinal = ["invalid_input", "not_found", "forbidden"].includes(error.code);
  return failure(error, !isFinal && button("Try again", tryAgain));
}

function withSuggestionsLinked(message, view) {
  const [, opening, list, ending] = SUGGESTIONS.exec(message) ?? [];
  if (!list) return message;
  const link = (name) =>
    view === "command" ? el("a", { href: address(view, { q: name }) }, name) : readLink(name, name);
  return [opening, list.split(", ").map((name, index) => [index > 0 && ", ", link(name)]), ending];
}
