// The upgrade view: the project's lines that a new version breaks, each with what the maintainers wrote.

import { columns, counted, listPanel, notices, sourceLink } from "./components.js";
import { el } from "./dom.js";
import { placeholders } from "./markdown.js";
import { callTool, WHOLE_REPLY } from "./server.js";
import { curlLine, shellPanel } from "./shell.js";

const KINDS = { breaks: "Breaks", deprecated: "Deprecated", behaviour: "May behave differently" };

/** `q` is a package, which may be followed by the new version, or by the old and the new one. */
export async function changesView({ q }, { signal }) {
  const [name, ...versions] = q.split(/\s+/);
  const given = { package: name, from_version: versions.at(-2), to_version: versions.at(-1) };
  const reply = await callTool("changes", { ...given, ...WHOLE_REPLY }, signal);
  const { markdown, fill } = placeholders();
  const files = [...Map.groupBy(reply.findings, ({ file }) => file)];
  const view = columns(
    [
      el("h1.verdict", verdict(reply), el("span.quiet", ` ${reply.package} ${reply.from} → ${reply.to}`)),
      reply.also_upgraded && el("p.also.quiet", `With it: ${reply.also_upgraded.join(", ")}`),
      files.map(([file, some]) => el("article.card", el("h2", file), some.map((one) => finding(one, markdown)))),
      reply.unchecked.length > 0 && unchecked(reply.unchecked, markdown),
      notices(reply),
    ],
    [
      listPanel("Other changes", (reply.other_changes ?? []).map(({ api, why }) => markdown(`\`${api}\`: ${why}`))),
      listPanel("The notes also say", (reply.other_notes ?? []).map((one) => note(one, markdown))),
      shellPanel(curlLine("changes", given)),
    ],
  );
  await fill(signal);
  return view;
}

function verdict({ findings, unchecked: undecided, files_checked: files }) {
  if (!files) return el("span.weak", "No code was checked.");
  const lines = (some) => new Set(some.map(({ file, line }) => `${file}:${line}`)).size;
  const broken = lines(findings.filter(({ kind }) => kind === "breaks"));
  if (broken) return el("span.weak", `This upgrade breaks ${counted(broken, "line")}.`);
  const doubtful = lines([...findings, ...undecided]);
  if (doubtful) return el("span.weak", `No break was found, but look at ${counted(doubtful, "line")}.`);
  return el("span.strong", `Nothing was found in ${counted(files, "file")}.`);
}

function finding({ line, kind, api, why, notes }, markdown) {
  return el(
    "section.finding",
    el("p", el(`span.kind.${kind}`, KINDS[kind]), `Line ${line} `, el("code", api)),
    markdown(why),
    notes.map((one) => el("blockquote", note(one, markdown))),
  );
}

const note = ({ heading, text, url }, markdown) => [el("b", heading), markdown(text, { url }), sourceLink(url)];

function unchecked(uses, markdown) {
  const use = ({ file, line, why }) => el("section.finding", el("p", el("code", `${file}:${line}`)), markdown(why));
  return el("article.card", el("h2", "Could not be checked"), uses.map(use));
}
