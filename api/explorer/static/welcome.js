// The first page: what is indexed, questions to try, and what each tool is for.

import { address } from "./addresses.js";
import { columns, counted, panel } from "./components.js";
import { el } from "./dom.js";
import { MODES } from "./modes.js";
import { fetchAbout, ServerError } from "./server.js";

const MAX_QUESTIONS = 5;
const RELEASE_NOTES = /^(change ?log|changes|history|release notes)$/i;
const KNOWN_BY = {
  installed: "the installed copy",
  locked: "the lock file",
  pinned: "a pin in the manifest",
  range: "a range, so it may differ",
};

export async function welcomeView(_, { tools }) {
  const { sources, instructions } = await fetchAbout();
  if (!sources) throw new ServerError({ code: "unavailable", message: "The server cannot reach Redis." });
  const offered = [...MODES.values()].filter((mode) => tools.includes(mode.tool));
  const own = sources.filter((one) => !one.indirect && !one.only_by_name);
  const questions = tools.includes("search") ? questionsToTry(own) : [];
  return columns(
    el(
      "div.welcome",
      el("h1", "See the documentation as your agent does"),
      questions.length > 0 && panel("Questions to try", el("ul.plain", questions.map((link) => el("li", link)))),
      panel("What is indexed", sources.length ? sourceTables(sources, tools) : nothingIndexed()),
    ),
    panel(
      "Tools",
      el("dl.tools", offered.map(({ label, purpose }) => [el("dt", label), el("dd", purpose)])),
      el("p.quiet", "Press ", el("kbd", "/"), " at any time to search. Every view has an address that you can share."),
      el("details", el("summary", "What agents are told about this index"), el("p", instructions)),
    ),
  );
}

function nothingIndexed() {
  const [init, ingest] = ["redisnav init", "redisnav ingest FOLDER"].map((command) => el("code", command));
  return el("p", "Nothing yet. Run ", init, " in your project, or ", ingest, ", and reload.");
}

function sourceTables(sources, tools) {
  const direct = sources.filter(({ indirect }) => !indirect);
  const indirect = sources.filter((source) => source.indirect);
  const more = `Also installed, and searched by keyword: ${counted(indirect.length, "more package")}`;
  return [
    sourceTable(direct, tools.includes("changes")),
    indirect.length > 0 && el("details", el("summary", more), sourceTable(indirect, false)),
  ];
}

function sourceTable(sources, canCheckUpgrades) {
  const isProject = sources.some((source) => source.known_by);
  const row = ({ name, package: registered, version, known_by: knownBy, only_by_name: isOthers, public_pages: pages }) => {
    const [, bare = name, named] = /^(.+)@([^@/]+)$/.exec(name) ?? [];
    const upgrade = canCheckUpgrades && knownBy && el("a", { href: address("changes", { q: registered }) }, "Check upgrade");
    return el(
      "tr",
      el("td", bare || "documentation"),
      el("td", version ?? named ?? "–"),
      isProject && el("td", KNOWN_BY[knownBy] ?? (isOthers ? "not this project's" : "–")),
      el("td", pages === null ? el("span.quiet", "depends on your rights") : counted(pages, "public page")),
      upgrade && el("td", upgrade),
    );
  };
  const labels = ["Source", "Version", isProject && "Known from", "Size"];
  const head = el("tr", labels.map((label) => label && el("th", label)));
  return el("div.scrolls", el("table", el("thead", head), el("tbody", sources.map(row))));
}

/** The sources take turns, each with the titles of its most linked pages. */
function questionsToTry(sources) {
  const ranked = sources.flatMap(({ name, topics }) =>
    topics.filter((topic) => !RELEASE_NOTES.test(topic)).map((topic, rank) => ({ name, topic, rank })),
  );
  return ranked
    .sort((one, other) => one.rank - other.rank)
    .slice(0, MAX_QUESTIONS)
    .map(({ name, topic }) => {
      const [q, source] = [`Explain “${topic}”`, sources.length > 1 && name];
      return el("a", { href: address("search", { q, source }) }, q, source && el("span.quiet", ` in ${source}`));
    });
}
