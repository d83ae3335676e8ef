// The first page: what is indexed, questions to try, and what each tool is for.

import { address } from "./addresses.js";
import { columns, counted, panel } from "./components.js";
import { el } from "./dom.js";
import { MODES } from "./modes.js";
import { fetchAbout, ServerError } from "./server.js";

const MAX_QUESTIONS = 5;

export async function welcomeView(_, { tools }) {
  const { sources, instructions } = await fetchAbout();
  if (!sources) throw new ServerError({ code: "unavailable", message: "The server cannot reach Redis." });
  const offered = [...MODES.values()].filter((mode) => tools.includes(mode.tool));
  const questions = tools.includes("search") ? questionsToTry(sources) : [];
  return columns(
    el(
      "div.welcome",
      el("h1", "See the documentation as your agent does"),
      questions.length > 0 && panel("Questions to try", el("ul.plain", questions.map((link) => el("li", link)))),
      panel("What is indexed", sources.length ? sourceTable(sources) : nothingIndexed()),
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

function sourceTable(sources) {
  const row = ({ name, public_pages: pages }) => {
    const [, bare = name, version] = /^(.+)@([^@/]+)$/.exec(name) ?? [];
    const size = pages === null ? el("span.quiet", "depends on your rights") : counted(pages, "public page");
    return el("tr", el("td", bare || "documentation"), el("td", version ?? "–"), el("td", size));
  };
  const head = el("tr", ["Source", "Version", "Size"].map((label) => el("th", label)));
  return el("div.scrolls", el("table", el("thead", head), el("tbody", sources.map(row))));
}

/** The sources take turns, each with the titles of its most linked pages. */
function questionsToTry(sources) {
  const ranked = sources.flatMap(({ name, topics }) => topics.map((topic, rank) => ({ name, topic, rank })));
  return ranked
    .sort((one, other) => one.rank - other.rank)
    .slice(0, MAX_QUESTIONS)
    .map(({ name, topic }) => {
      const [q, source] = [`Explain “${topic}”`, sources.length > 1 && name];
      return el("a", { href: address("search", { q, source }) }, q, source && el("span.quiet", ` in ${source}`));
    });
}
