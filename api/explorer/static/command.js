// The command view: one record for each source that has the name.

import { readLink } from "./addresses.js";
import { columns, listPanel, notices, sourceLink } from "./components.js";
import { el } from "./dom.js";
import { renderMarkdown } from "./markdown.js";
import { callTool } from "./server.js";
import { commandLine, curlLine, shellPanel } from "./shell.js";

const FACTS = {
  complexity: "Complexity",
  since: "Since",
  group: "Group",
  acl_categories: "ACL categories",
  deprecated_since: "Deprecated since",
  replaced_by: "Replaced by",
};

export async function commandView({ q: name }, { namespace, signal }) {
  const reply = await callTool("get_command", { name }, signal);
  const guides = new Set(reply.results.flatMap((command) => command.guides ?? []));
  const records = reply.results.map((command) => commandLine(namespace, command.page_id, command.name));
  const unrendered = new Map(); // from each placeholder to its Markdown, so that one request renders them all
  const cards = reply.results.map((command) => commandCard(command, (text) => placeholder(command, text, unrendered)));
  const render = await renderMarkdown([...unrendered.values()], signal);
  for (const [holder, text] of unrendered) holder.append(render(text));
  return columns(
    [notices(reply), cards],
    [
      listPanel("Pages that use it", [...guides].map((id) => readLink(id, id))),
      shellPanel(curlLine("get_command", { name }), ...records),
    ],
  );
}

function placeholder({ page_id, url }, text, unrendered) {
  const holder = el("div.snug");
  unrendered.set(holder, { text, page_id, url });
  return holder;
}

function commandCard(command, markdown) {
  const facts = Object.entries(FACTS)
    .filter(([field]) => command[field])
    .map(([field, label]) => [el("dt", label), el("dd", markdown([command[field]].flat().join(", ")))]);
  return el(
    "article.card",
    el("h1", command.id),
    sourceLink(command.url),
    el(
      "div.prose",
      command.summary && el("div.summary", markdown(command.summary)),
      command.syntax && el("pre.wraps", el("code", command.syntax)),
      el("dl", facts),
      command.arguments && [el("h2", "Arguments"), argumentList(command.arguments, markdown)],
      el("p", readLink(command.page_id, "Read its page")),
    ),
  );
}

/** Arguments are whatever JSON their source gave, so no field's type is taken on trust. */
function argumentList(list, markdown) {
  const texts = (...values) => values.filter((value) => value && typeof value === "string");
  const item = ({ name, token, type, optional, multiple, description, arguments: nested }) =>
    el(
      "li",
      el("code", texts(token, !(token && type === "pure-token") && name).join(" ")),
      el("span.quiet", ` ${texts(type, optional && "optional", multiple && "repeats").join(", ")} `),
      texts(description).map(markdown),
      Array.isArray(nested) && argumentList(nested, markdown),
    );
  return el("ul", list.filter(Boolean).map(item));
}
