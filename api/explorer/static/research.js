// The research view: progress while the run lasts, then the answer and its citations.

import { readLink } from "./addresses.js";
import { button, columns, counted, deniedPages, failure, notices, panel, sourceLink } from "./components.js";
import { announce, el, outsideLink } from "./dom.js";
import { renderMarkdown } from "./markdown.js";
import { callTool, streamTool } from "./server.js";
import { curlLine, shellPanel } from "./shell.js";

const ENDINGS = {
  answered: "Answered.",
  not_found: "Nothing found.",
  denied: "Found, but closed to you.",
  timed_out: "The run met its deadline, so this is incomplete.",
  cancelled: "The run was cancelled, so this is incomplete.",
  failed: "The run failed.",
};
const ISSUE_KEY = /^[A-Z][A-Z\d_]*-\d+$/; // a page's id is in lower case
const MARKER = /\[(\d+)\]/;

/** A run may cost money, so only the reader starts one: a shared link does not, and Back shows the last answer. */
export async function researchView({ q: question }, { signal, wasAsked, runs }) {
  const view = el("div");
  const shell = shellPanel(curlLine("research", { question }));

  function display(content, aside = []) {
    const hadFocus = view.contains(document.activeElement);
    view.replaceChildren(columns(content, [aside, shell]));
    if (hadFocus) (view.querySelector(".content button") ?? view.parentElement).focus();
  }

  function offer(message) {
    display([el("h1.verdict", message), button("Start research", run)]);
  }

  async function displayAnswer(reply, progress) {
    const written = { text: reply.answer };
    const quotes = reply.extractive ? [] : reply.citations.map((one) => ({ ...one, text: one.quote }));
    const render = await renderMarkdown([written, ...quotes], signal);
    display(answer(reply, render(written)), [citations(reply, quotes.map(render)), progress]);
  }

  /** Only the run's id is kept here, so that the server checks the token and the rights each time. */
  async function displayLastAnswer() {
    try {
      await displayAnswer(await callTool("research_get", { run_id: runs.get(question) }, signal));
    } catch (error) {
      if (!["not_found", "forbidden"].includes(error.code)) throw error;
      offer(`The last answer cannot be shown again. ${error.message}`);
    }
  }

  async function run() {
    const stopping = new AbortController();
    const steps = el("ol.steps", { role: "log" });
    const stop = button("Stop", () => stopping.abort());
    display([el("h1.verdict.working", "Researching…"), el("div.card", steps, el("p.actions", stop))]);
    try {
      const either = AbortSignal.any([signal, stopping.signal]);
      const reply = await streamTool("research", { question }, either, (step) => steps.append(el("li", step)));
      runs.set(question, reply.run_id);
      await displayAnswer(reply, steps.firstChild && panel("Progress", steps));
      announce(ending(reply));
    } catch (error) {
      if (stopping.signal.aborted) offer("Stopped.");
      else display(failure(error, button("Try again", run)));
    }
  }

  if (wasAsked) run();
  else if (runs.has(question)) await displayLastAnswer();
  else offer("This question has not been researched in this tab.");
  return view;
}

const ending = ({ status, outcome }) => ENDINGS[status] ?? ENDINGS[outcome] ?? status;

function answer(reply, prose) {
  const isAnswered = reply.status === "completed" && reply.outcome === "answered";
  const manner = reply.extractive && reply.citations.length ? ", in verbatim quotes: no model wrote this" : "";
  const facts = el("span.quiet", ` ${counted(reply.citations.length, "citation")}${manner}`);
  const remarks = [
    ...(reply.removed ?? []).map(({ reason }) => `Removed by a check: ${reason}`),
    reply.truncated && "The answer was cut to fit its budget.",
  ];
  return [
    el("h1.verdict", el(isAnswered ? "span.strong" : "span.weak", ending(reply)), facts),
    notices(reply),
    remarks.map((text) => text && el("p.notice", { role: "note" }, text)),
    deniedPages(reply),
    reply.answer && el("article.card", withMarkers(prose, reply.citations)),
  ];
}

/** Turns each [1] into a link to what it cites. In code or in a quote, it is the document's own text. */
function withMarkers(prose, cited) {
  prose.normalize();
  const texts = [...prose.querySelectorAll(":not(code, a, a *, blockquote *)")].flatMap((one) => [...one.childNodes]);
  const marker = (number) => {
    const citation = cited[number - 1];
    return citation ? el("span.marker", { title: citation.title }, citedLink(citation, `[${number}]`)) : `[${number}]`;
  };
  for (const text of texts.filter((node) => node instanceof Text)) {
    text.replaceWith(...text.data.split(MARKER).map((piece, index) => (index % 2 ? marker(piece) : piece)));
  }
  return prose;
}

function citedLink({ id, url }, label) {
  return ISSUE_KEY.test(id) ? outsideLink(url, label) : readLink(id, label);
}

function citations({ citations: cited }, quotes) {
  const item = (citation, index) =>
    el(
      "li.citation",
      citedLink(citation, citation.title || citation.id),
      sourceLink(citation.url),
      quotes[index] && el("blockquote", quotes[index]),
    );
  return cited.length > 0 && panel("Citations", el("ol.steps", cited.map(item)));
}
