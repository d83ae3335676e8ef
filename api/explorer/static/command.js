// The command view: one record for each source that has the name.

import { el } from "./dom.js";
import { renderInline } from "./inline.js";
import { linksOf } from "./links.js";
import { columns, listPanel, notices, sourceLink } from "./components.js";
import { readLink } from "./addresses.js";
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
  return columns(
    [notices(reply), reply.results.map(commandCard)],
    [
      listPanel("Pages that use it", [...guides].map((id) => readLink(id, id))),
      shellPanel(curlLine("get_command", { name }), ...records),
    ],
  );
}

function commandCard(command) {
  const inline = (text) => renderInline(text, linksOf(command));
  const facts = Object.entries(FACTS)
    .filter(([field]) => command[field])
    .map(([field, label]) => [el("dt", label), el("dd", inline([command[field]].flat().join(", ")))]);
  return el(
    "article.card",
    el("h1", command.id),
    sourceLink(command.url),
    el(
      "div.prose",
      command.summary && el("p", inline(command.summary)),
      command.syntax && el("pre.wraps", el("code", command.syntax)),
      el("dl", facts),
      command.arguments && [el("h2", "Arguments"), argumentList(command.arguments, inline)],
      el("p", readLink(command.page_id, "Read its page")),
    ),
  );
}

/** Arguments are whatever JSON their source gave, so no field's type is taken on trust. */
function argumentList(list, inline) {
  const texts = (...values) => values.filter((value) => value && typeof value === "string");
  const item = ({ name, token, type, optional, multiple, description, arguments: nested }) =>
    el(
      "li",
      el("code", texts(token, !(token && type === "pure-token") && name).join(" ")),
      el("span.quiet", ` ${texts(type, optional && "optional", multiple && "repeats").join(", ")} `),
      texts(description).map(inline),
      Array.isArray(nested) && argumentList(nested, inline),
    );
  return el("ul", list.filter(Boolean).map(item));
}
