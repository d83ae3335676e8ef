// Markdown within a line: code, emphasis, links. HTML stays text, and an image becomes a link to it.

import { el } from "./dom.js";

const anyOf = (...patterns) => new RegExp(patterns.map((pattern) => pattern.source).join("|"), "gs");
const TOKEN = anyOf(
  /\\(?<escaped>[!-/:-@[-`{-~])/,
  /(?<!`)(?<ticks>`+)(?!`)(?<code>.*?[^`])\k<ticks>(?!`)/,
  /(?<opening>!?\[)/,
  /\](?:\(\s*(?:<(?<wrapped>[^<>]*)>|(?<target>(?:\\.|[^\s()\\]|\([^\s()]*\))*))(?:\s+(?:"[^"]*"|'[^']*'))?\s*\))?/,
  /<(?<autolink>https?:[^\s<>]+)>/,
  /\b(?<bare>https?:\/\/[^\s<>[\]()`]*[^\s<>[\]()`.,;:!?'"*_])/,
  /&(?<entity>#\d{1,6}|#[xX][\da-fA-F]{1,5}|\w+);/,
  /(?<lineBreak><br ?\/?>|(?: {2}|\\)\n)/,
  /(?<run>\*+|_+|~~)/,
);
const ENTITIES = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" }));
const EMPHASIS = { "*": "em", _: "em", "**": "strong", __: "strong", "~~": "del" };
const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const PUNCTUATION = /[\p{P}\p{S}]/u;
const MAX_OPEN_MARKS = 16;

/** `makeLink(target, label)` decides what a link becomes. */
export function renderInline(text, makeLink) {
  const line = new Line();
  let done = 0;
  for (const match of text.matchAll(TOKEN)) {
    line.add(text.slice(done, match.index));
    done = match.index + match[0].length;
    const { escaped, code, opening, wrapped, target, autolink, bare, entity, lineBreak, run } = match.groups;
    if (escaped) line.add(escaped);
    else if (code) line.add(el("code", code.replaceAll("\n", " ").replace(/^ (.+) $/, "$1")));
    else if (opening) line.open(opening);
    else if (autolink ?? bare) line.add(makeLink(autolink ?? bare, autolink ?? bare));
    else if (entity) line.add(character(entity) ?? match[0]);
    else if (lineBreak) line.add(el("br"));
    else if (run) emphasise(line, run, text[match.index - 1] ?? " ", text[done] ?? " ");
    else closeBracket(line, match[0], wrapped ?? target, makeLink);
  }
  line.add(text.slice(done));
  return line.nodes;
}

/** The nodes so far, and the marks among them that wait to be closed. A mark that never is stays as text. */
class Line {
  nodes = [];
  marks = [];

  add(node) {
    if (node) this.nodes.push(node);
  }

  open(text) {
    if (this.marks.length < MAX_OPEN_MARKS) this.marks.push({ text, position: this.nodes.length });
    this.add(text);
  }

  /** Removes the mark, and returns all that followed it. */
  close(mark) {
    this.marks.length = this.marks.indexOf(mark);
    return this.nodes.splice(mark.position).slice(1);
  }
}

function emphasise(line, run, before, after) {
  const joinsWord = (neighbour) => run[0] === "_" && WORD_CHARACTER.test(neighbour);
  const flanks = (inner, outer) =>
    /\S/.test(inner) && !joinsWord(outer) && (!PUNCTUATION.test(inner) || !WORD_CHARACTER.test(outer));
  let rest = run;
  while (rest && flanks(before, after)) {
    const mark = line.marks.findLast(({ text }) => rest.startsWith(text));
    if (!mark || (mark.text !== run && run.length === 2 && flanks(after, before))) break;
    line.add(el(EMPHASIS[mark.text], line.close(mark)));
    rest = rest.slice(mark.text.length);
  }
  if (rest.length > 3 || !flanks(after, before)) line.add(rest);
  else for (const text of [rest.slice(2), rest.slice(0, 2)].filter(Boolean)) line.open(text);
}

function closeBracket(line, text, target, makeLink) {
  const mark = line.marks.findLast((one) => one.text.endsWith("["));
  if (!mark || target === undefined) {
    line.marks = line.marks.filter((one) => one !== mark);
    return line.add(text);
  }
  const inside = line.close(mark).map((node) => (node instanceof HTMLAnchorElement ? node.textContent : node));
  const label = mark.text === "![" ? ["Image", inside.length && ": ", inside] : inside;
  line.add(makeLink(target.replace(/\\([!-/:-@[-`{-~])/g, "$1").replaceAll("&amp;", "&"), label));
}

function character(entity) {
  return entity[0] === "#" ? String.fromCodePoint(Number(`0${entity.slice(1)}`)) : ENTITIES.get(entity);
}
