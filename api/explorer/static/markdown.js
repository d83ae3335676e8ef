// Markdown as DOM nodes. The server parses it into a tree, so the browser never parses a document as HTML.

import { readLink } from "./addresses.js";
import { el, outsideLink } from "./dom.js";
import { callExplorer } from "./server.js";

const TAGS = new Set("p h2 h3 h4 h5 h6 blockquote ul ol li hr br code em strong s thead tbody tr th td".split(" "));
const BATCH_BYTES = 200_000; // the server takes 256 KiB a request

/** Render texts, each `{text, page_id, url}`. Returns a function from one of those objects to its `div.prose`. */
export async function renderMarkdown(texts, signal) {
  const replies = await Promise.all(batches(texts).map((some) => callExplorer("markdown", { texts: some }, signal)));
  const trees = replies.flatMap((reply) => reply.texts);
  return (text) => prose(trees[texts.indexOf(text)]);
}

/** For a view that is built first: `markdown(text, page)` gives a placeholder, and `fill` renders all in one request. */
export function placeholders() {
  const texts = new Map();
  return {
    markdown(text, { page_id, url } = {}) {
      const holder = el("div.snug");
      texts.set(holder, { text, page_id, url });
      return holder;
    },
    async fill(signal) {
      const render = await renderMarkdown([...texts.values()], signal);
      for (const [holder, text] of texts) holder.append(render(text));
    },
  };
}

export const prose = (nodes) => el("div.prose", nodes.map(build));

function build(node) {
  if (typeof node === "string") return node;
  const { href, id, start, align } = node.attributes;
  const children = node.children.map(build);
  switch (node.tag) {
    case "a":
      return id ? readLink(id, children) : outsideLink(href, children);
    case "h1": // a view has only one
      return el("h2", children);
    // What scrolls needs the focus, or a keyboard could not scroll it.
    case "pre":
      return el("pre", { tabindex: 0 }, children);
    case "table":
      return el("div.scrolls", { tabindex: 0 }, el("table", children));
    default:
      return el(TAGS.has(node.tag) ? node.tag : "span", { start, class: align }, children);
  }
}

function batches(texts) {
  const all = [];
  let room = 0;
  for (const { text, page_id, url } of texts) {
    const bytes = new Blob([JSON.stringify({ text, page_id, url })]).size;
    if (bytes > room) {
      all.push([]);
      room = BATCH_BYTES;
    }
    all.at(-1).push({ text, page_id, url });
    room -= bytes;
  }
  return all;
}
