// The reading view: a page, a section or a passage, with the page's outline and links.

import { el } from "./dom.js";
import { linksOf } from "./links.js";
import { renderMarkdown } from "./markdown.js";
import { button, columns, failure, listPanel, notices, sourceLink } from "./components.js";
import { readLink } from "./addresses.js";
import { callTool } from "./server.js";
import { curlLine, isChunk, recordLine, shellPanel } from "./shell.js";

export async function readView({ q: id }, { namespace, signal }) {
  const { reply, remark } = await readNearest(id, signal);
  const { outline = [], links = [] } = reply;
  return columns(
    el(
      "article.card",
      el("h1", reply.title),
      sourceLink(reply.url),
      remark && el("p.notice", { role: "note" }, remark),
      reply.id !== reply.page_id && surroundings(reply),
      part(reply, signal),
    ),
    [
      listPanel("On this page", outline.map((heading) => outlineLink(heading, reply.id))),
      listPanel("Links to", links.map((link) => readLink(link.page_id, link.title))),
      shellPanel(curlLine("read", { id: reply.id }), recordLine(namespace, reply.id)),
    ],
  );
}

/** Documents link to anchors that are not sections. The whole page then serves better than an error. */
async function readNearest(id, signal) {
  try {
    return { reply: await callTool("read", { id }, signal) };
  } catch (error) {
    const [pageId, anchor] = id.split("#");
    if (error.code !== "not_found" || !pageId || anchor === undefined) throw error;
    const reply = await callTool("read", { id: pageId }, signal);
    return { reply, remark: `This is the whole page, because it has no part named #${anchor}.` };
  }
}

function surroundings({ id, page_id, previous, next }) {
  return el(
    "nav.actions.surroundings",
    { "aria-label": "Around this text" },
    el("span.quiet", isChunk(id) ? "One passage" : "One section"),
    readLink(page_id, "Whole page"),
    previous && readLink(previous, "Previous passage"),
    next && readLink(next, "Next passage"),
  );
}

function outlineLink({ id, title, level }, shownId) {
  const link = readLink(id, title);
  link.style.setProperty("--depth", Math.max(0, level - 2));
  if (shownId.replace(/~\d+$/, "") === id) link.setAttribute("aria-current", "location");
  return link;
}

function part(reply, signal) {
  const knownIds = (reply.links ?? []).map((link) => link.page_id);
  const text = renderMarkdown(reply.text, linksOf(reply, knownIds));
  return el("div.part", { tabindex: -1 }, notices(reply), text, reply.next_cursor && readOn(reply, signal));
}

function readOn({ id, next_cursor: cursor }, signal) {
  const holder = el("div", button("Read on", fetchNext));

  async function fetchNext() {
    holder.replaceChildren(el("p.quiet", "Reading…"));
    try {
      const next = part(await callTool("read", { id, cursor }, signal), signal);
      holder.replaceWith(next);
      next.focus({ preventScroll: true });
    } catch (error) {
      holder.replaceChildren(failure(error, button("Try again", fetchNext)));
    }
  }

  return holder;
}
