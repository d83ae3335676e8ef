// Source code, with its file and the numbers of its lines.

import { address, codeLink } from "./addresses.js";
import { columns, listPanel, notices, sourceLink } from "./components.js";
import { el } from "./dom.js";
import { callTool } from "./server.js";
import { curlLine, shellPanel } from "./shell.js";

const TOKENS_IN_A_PART = 20_000;

export async function codeView({ q: id, cursor, line }, { signal }) {
  const given = { id, code: true, cursor };
  const reply = await callTool("read", { ...given, max_tokens: TOKENS_IN_A_PART }, signal);
  const lines = reply.text.split("\n").slice(1, -1); // it is one fenced block
  const askedLine = Number(line ?? /\.\w+:(\d+)$/.exec(id)?.[1]);
  const next = reply.next_cursor && address("code", { q: id, cursor: reply.next_cursor });
  const wholeFile = reply.id !== reply.page_id && address("code", { q: reply.page_id, line: askedLine || reply.line });
  const view = columns(
    el(
      "article.card",
      el("h1", reply.title, reply.line && el("span.quiet", ` lines ${reply.line}–${reply.line + lines.length - 1}`)),
      sourceLink(reply.url),
      notices(reply),
      wholeFile && el("p.actions", el("a", { href: wholeFile }, "Whole file")),
      numbered(lines, reply.line, askedLine),
      next && el("p.actions", el("a", { href: next }, "Next part")),
    ),
    [
      listPanel("In this file", (reply.outline ?? []).map((section) => codeLink(section.id, section.title))),
      shellPanel(curlLine("read", given)),
    ],
  );
  view.classList.add("reading");
  return view;
}

function numbered(lines, first, markedLine) {
  const row = (line, index) => {
    const isMarked = first + index === markedLine;
    const attributes = { "data-line": first + index, tabindex: isMarked ? -1 : undefined };
    return el(isMarked ? "span.line.marked" : "span.line", attributes, el("span", `${line}\n`));
  };
  return el("pre.lines", { tabindex: 0 }, el("code", lines.map(row)));
}
