// The command view: one record for each source that has the name.

import { codeLink, inSourceOf, readLink, sectionId, splitPageId } from "./addresses.js";
import { columns, listPanel, notices, sourceLink } from "./components.js";
import { el } from "./dom.js";
import { placeholders } from "./markdown.js";
import { callTool, WHOLE_REPLY } from "./server.js";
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
  const reply = await callTool("get_command", { name, ...WHOLE_REPLY }, signal);
  const guides = new Set(reply.results.flatMap((command) => command.guides ?? []));
  const records = reply.results
    .filter((command) => command.syntax || command.group) // the others are headings, which have no record of their own
    .map((command) => commandLine(namespace, command, reply.results));
  const { markdown, fill } = placeholders();
  const cards = reply.results.map((command) => commandCard(command, (text) => markdown(text, command)));
  await fill(signal);
  return columns(
    [notices(reply), cards],
    [
      listPanel("Pages that use it", [...guides].map((id) => readLink(id, id))),
      shellPanel(curlLine("get_command", { name }), ...records),
    ],
  );
}

function commandCard(command, markdown) {
  const facts = Object.entries(FACTS)
    .filter(([field]) => command[field])
    .map(([field, label]) => [
      el("dt", field === "group" && command.file ? "Kind" : label),
      el("dd", markdown([command[field]].flat().join(", "))),
    ]);
  const { source } = splitPageId(command.page_id);
  const place = `${command.file}:${command.line}`;
  return el(
    "article.card",
    el("h1", command.name, el("span.quiet", source && ` in ${source}`)),
    sourceLink(command.url),
    el(
      "div.prose",
      command.legacy && el("p.notice", "This is in a copy that the package keeps for old callers."),
      command.deprecated && el("div.notice", el("strong", "Deprecated"), markdown(command.deprecated)),
      command.summary && el("div.summary", markdown(command.summary)),
      command.syntax && el("pre.wraps", el("code", command.syntax)),
      el(
        "p.actions",
        readLink(sectionId(command.page_id, command.url), "Read its page"),
        command.file && codeLink(inSourceOf(command.page_id, command.name), "Read its code ", el("span.quiet", place)),
      ),
      el("dl", facts),
      command.arguments && [el("h2", "Arguments"), argumentList(command.arguments, markdown)],
    ),
  );
}

/** Arguments are whatever JSON their source gave, so no field's type is taken on trust. */
function argumentList(list, markdown) {
  const texts = (...values) => values.filter((value) => value && typeof value === "string");
  const facts = ({ type, optional, multiple, default: written, default_value: value }) =>
    texts(type, optional && "optional", multiple && "repeats", written && `default ${texts(written, value).join(" = ")}`);
  const item = ({ name, token, type, description, deprecated, arguments: nested, ...more }) =>
    el(
      "li",
      el("code", texts(token, !(token && type === "pure-token") && name).join(" ")),
      el("span.quiet", ` ${facts({ type, ...more }).join(", ")} `),
      texts(description).map(markdown),
      texts(deprecated).map((text) => markdown(`**Deprecated:** ${text}`)),
      Array.isArray(nested) && argumentList(nested, markdown),
    );
  return el("ul", list.filter(Boolean).map(item));
}
