// Markdown's blocks as DOM nodes. A passage may be cut anywhere, so an unfinished block still renders.

import { el } from "./dom.js";
import { renderInline } from "./inline.js";

const FENCE = /^( *)(`{3,}(?!.*`)|~{3,})/;
const HEADING = /^ {0,3}(#{1,6}) +(.*)/s;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( {0,3})(?:[-*+]|(\d{1,9})[.)])(?: {1,4}(?! )| |$)/;
const WRAPPED_NUMBER = /^ *(?!1\D)\d/; // only a list that starts at 1 may interrupt a paragraph
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ |:-]+$/;
const INDENTED = /^( {4}|\t)/;
const BLOCK_STARTS = [FENCE, HEADING, RULE, QUOTE, ITEM];
const MAX_DEPTH = 12;

/** `makeLink(target, label)` decides what a link becomes. */
export function renderMarkdown(text, makeLink) {
  const lines = text.split(/\r\n?|\n/);
  return el("div.prose", blocks(lines, { inline: (part) => renderInline(part, makeLink), depth: 0 }));
}

/** Each reader below takes its block's lines from the front of `lines`, or leaves them and returns nothing. */
function blocks(lines, outer) {
  if (outer.depth > MAX_DEPTH) return [el("p", lines.join("\n"))];
  const context = { ...outer, depth: outer.depth + 1 };
  const found = [];
  while (takeWhile(lines, isBlank) && lines.length) {
    for (const read of [fencedCode, indentedCode, heading, rule, quote, list, table, paragraph]) {
      const block = read(lines, context);
      if (!block) continue;
      found.push(block);
      break;
    }
  }
  return found;
}

function fencedCode(lines) {
  const [, indent, fence] = FENCE.exec(lines[0]) ?? [];
  if (!fence) return null;
  lines.shift();
  const closing = new RegExp(`^ *${fence}+ *$`);
  const code = takeWhile(lines, (line) => !closing.test(line));
  lines.shift();
  return codeBlock(code.map((line) => dedent(line, indent.length)));
}

function indentedCode(lines) {
  if (!INDENTED.test(lines[0])) return null;
  return codeBlock(takeWhile(lines, (line) => INDENTED.test(line) || isBlank(line)).map((line) => dedent(line, 4)));
}

// What scrolls needs the focus, or a keyboard could not scroll it.
const codeBlock = (lines) => el("pre", { tabindex: 0 }, el("code", lines.join("\n").trimEnd()));

function heading(lines, { inline }) {
  const [, marks, title] = HEADING.exec(lines[0]) ?? [];
  if (!marks) return null;
  lines.shift();
  return el(`h${Math.max(2, marks.length)}`, inline(title));
}

function rule(lines) {
  return RULE.test(lines[0]) && lines.shift() && el("hr");
}

function quote(lines, context) {
  const quoted = takeWhile(lines, (line) => QUOTE.test(line)).map((line) => line.replace(QUOTE, ""));
  return quoted.length > 0 && el("blockquote", blocks(quoted, context));
}

function list(lines, context) {
  const first = ITEM.exec(lines[0]);
  if (!first) return null;
  const items = [];
  for (let item = first; item && !item[2] === !first[2]; item = ITEM.exec(lines[0] ?? "")) {
    items.push(el("li", blocks(itemLines(lines, item), context)));
  }
  return first[2] ? el("ol", { start: first[2] }, items) : el("ul", items);
}

function itemLines(lines, [marker, indent]) {
  const own = [lines.shift().slice(marker.length)];
  const continuesParagraph = () => !isBlank(own.at(-1)) && !startsBlock(lines);
  while (lines.length && (isBlank(lines[0]) || indentOf(lines[0]) >= indent.length + 2 || continuesParagraph())) {
    own.push(dedent(lines.shift(), marker.length));
  }
  return own;
}

function table(lines, { inline }) {
  if (!startsTable(lines)) return null;
  const [head, rules] = lines.splice(0, 2).map(cells);
  const body = takeWhile(lines, (line) => line.includes("|")).map(cells);
  const alignments = rules.map((one) => (one.endsWith(":") ? (one.startsWith(":") ? ".center" : ".right") : ""));
  const row = (tag, texts) => el("tr", alignments.map((align, column) => el(tag + align, inline(texts[column] ?? ""))));
  const parts = [el("thead", row("th", head)), el("tbody", body.map((texts) => row("td", texts)))];
  return el("div.scrolls", { tabindex: 0 }, el("table", parts));
}

function cells(line) {
  const inner = line.trim().replace(/^\||(?<!\\)\|$/g, "");
  return inner.split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll("\\|", "|"));
}

function paragraph(lines, { inline }) {
  const own = [lines.shift()];
  const continues = () => !isBlank(lines[0]) && (!startsBlock(lines) || WRAPPED_NUMBER.test(lines[0]));
  while (lines.length && continues()) own.push(lines.shift());
  return el("p", inline(own.map((line) => line.trimStart()).join("\n")));
}

const startsTable = (lines) => lines[0].includes("|") && TABLE_RULE.test(lines[1] ?? "");
const startsBlock = (lines) => BLOCK_STARTS.some((start) => start.test(lines[0])) || startsTable(lines);
const isBlank = (line) => !line.trim();
const indentOf = (line) => /^ */.exec(untabbed(line))[0].length;
const dedent = (line, width) => (width ? untabbed(line).slice(Math.min(width, indentOf(line))) : line);
const untabbed = (line) => line.replace(/^\t/, "    ");

function takeWhile(lines, holds) {
  const end = lines.findIndex((line) => !holds(line));
  return lines.splice(0, end < 0 ? lines.length : end);
}
