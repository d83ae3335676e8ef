// The reading view: a page with its outline and links, and in it the section or passage that was asked for, marked.

import { address, readLink } from "./addresses.js";
import { codeView } from "./code.js";
import { columns, listPanel, notices, sourceLink } from "./components.js";
import { el } from "./dom.js";
import { prose } from "./markdown.js";
import { callExplorer } from "./server.js";
import { curlLine, recordLine, shellPanel } from "./shell.js";

export async function readView({ q: id, part }, context) {
  const { namespace, signal } = context;
  const page = await callExplorer("page", { id, part: Number(part) || undefined }, signal);
  if (page.is_code) return codeView({ q: page.id }, context);
  const view = columns(
    el(
      "article.card",
      el("h1", page.title),
      sourceLink(page.url),
      notices(page),
      partLinks(page),
      el("div.page-text", blocks(page)),
      partLinks(page),
    ),
    [
      listPanel("On this page", page.outline.map((heading) => outlineLink(heading, page.id))),
      listPanel("Links to", Object.entries(page.links).map(([target, title]) => readLink(target, title))),
      shellPanel(curlLine("read", { id: page.id }), recordLine(namespace, page.id)),
    ],
  );
  view.classList.add("reading");
  // The outline scrolls by itself, and is only on the screen once this view has been returned.
  requestAnimationFrame(() => revealCurrentSection(view.querySelector("aside")));
  return view;
}

/** The marked blocks follow one another, so they share one frame. */
function blocks({ blocks: all }) {
  const frame = el("div.marked", { role: "mark", tabindex: -1 });
  return all.map(({ level, nodes, is_marked: isMarked }) => {
    const block = level ? el("div.prose", el(`h${Math.max(2, level)}`, nodes)) : prose(nodes);
    if (!isMarked) return block;
    frame.append(block);
    return frame;
  });
}

function partLinks({ id, part, parts }) {
  const link = (number, label) => el("a", { href: address("read", { q: id, part: number }) }, label);
  const links = [part > 1 && link(part - 1, "Previous part"), part < parts && link(part + 1, "Next part")];
  const position = el("span.quiet", `Part ${part} of ${parts}`);
  return parts > 1 && el("nav.actions.part-links", { "aria-label": "Parts of this page" }, position, links);
}

function outlineLink({ id, nodes, level }, markedId) {
  const link = readLink(id, nodes);
  link.style.setProperty("--depth", Math.max(0, level - 2));
  if (markedId.replace(/~\d+$/, "") === id) link.setAttribute("aria-current", "location");
  return link;
}

function revealCurrentSection(aside) {
  const current = aside.querySelector("[aria-current]");
  if (current) aside.scrollTop = current.offsetTop - aside.clientHeight / 2;
}
