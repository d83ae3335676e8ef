// The curl and redis-cli lines that do what a view did, ready to paste into a POSIX shell.

import { announce, el } from "./dom.js";
import { panel } from "./components.js";
import { endpoint } from "./server.js";
import { hasToken } from "./token.js";

// A terminal acts on control characters before the shell sees any quotes, and the others hide what a line says.
const UNPRINTABLE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
const COPIED_MILLISECONDS = 1500;

const quote = (word) => (/^[\w@:,./+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
const asEscape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

export function curlLine(tool, given) {
  const body = JSON.stringify(given).replace(UNPRINTABLE, asEscape);
  const authorization = hasToken() ? ' -H "Authorization: Bearer $TOKEN"' : "";
  const json = "-H 'Content-Type: application/json'";
  return {
    label: hasToken() ? "This call, with your token in $TOKEN" : "This call",
    text: `curl -sS ${quote(endpoint(`tools/${tool}`))}${authorization} ${json} -d ${quote(body)}`,
  };
}

/** The route names the stemmed terms, which are what the index holds. */
export function wordsLine(namespace, route) {
  const terms = route.map((step) => /BM25.*: (.+)/.exec(step)?.[1]).find(Boolean);
  if (!terms) return null;
  const search = ["FT.SEARCH", `${namespace}:chunks`, terms.split(" ").join("|")];
  const options = "RETURN 1 url VERBATIM SCORER BM25STD LIMIT 0 5 DIALECT 2".split(" ");
  return redisLine("The BM25 step alone, unfiltered", ...search, ...options);
}

export function recordLine(namespace, id) {
  const [, pageId, fragment] = /^([^#]*)(.*)$/s.exec(id);
  return isChunk(id)
    ? redisLine("The passage in Redis", "HGET", `${namespace}:chunk:{${pageId}}${fragment}`, "text")
    : redisLine("The page in Redis", "HMGET", `${namespace}:page:{${pageId}}`, "title", "url", "summary");
}

/** A key has the name in upper case, unless another on its page differs from it only in case. */
export function commandLine(namespace, command, all) {
  const written = ({ id, page_id: pageId }) => id.slice(pageId.lastIndexOf(":") + 1);
  const upper = written(command).toUpperCase();
  const twins = all.filter((one) => one.page_id === command.page_id && written(one).toUpperCase() === upper);
  const name = (twins.length > 1 ? written(command) : upper).replaceAll("{", "%7b").replaceAll("}", "%7d");
  const label = all.length > 1 ? `${command.name} in Redis` : "The command in Redis";
  return redisLine(label, "HMGET", `${namespace}:command:{${command.page_id}}${name}`, "name", "syntax", "summary");
}

const isChunk = (id) => /#.*~\d+$/.test(id);

function redisLine(label, ...words) {
  const text = `redisnav cli ${words.map(quote).join(" ")}`;
  return text.search(UNPRINTABLE) < 0 ? { label, text } : null;
}

export function shellPanel(...lines) {
  return panel("From a shell", lines.filter(Boolean).map(copyable));
}

function copyable({ label, text }) {
  const code = el("code", text);
  const button = el("button.small", { type: "button", "aria-label": `Copy: ${label}`, onclick: copy }, "Copy");

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      // Plain HTTP on another machine has no clipboard API.
      getSelection().selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    announce(button.textContent);
    setTimeout(() => (button.textContent = "Copy"), COPIED_MILLISECONDS);
  }

  return el("figure.shell", el("figcaption", label, button), el("pre", code));
}
