// The research view: progress while the run lasts, then its answer, or the way on if it did not finish.

import { ending, renderAnswer } from "./answer.js";
import { button, columns, failure, panel } from "./components.js";
import { announce, el } from "./dom.js";
import { rememberedRun, rememberRun } from "./history.js";
import { callTool, pause, streamTool } from "./server.js";
import { curlLine, shellPanel } from "./shell.js";

const RUN_ID = /^Starting run (\w+)$/;
const POLL_MILLISECONDS = 500;

/** A run may cost money, so only the reader starts one: a shared link does not, and Back shows the last answer. */
export async function researchView({ q: question }, { signal, wasAsked, user, onTokenRefused }) {
  const view = el("div");
  const shell = shellPanel(curlLine("research", { question }));
  let runId = rememberedRun(user); // only the id is kept, so that the server checks the rights each time

  function display(content, aside = []) {
    const hadFocus = view.contains(document.activeElement);
    view.replaceChildren(columns(content, [aside, shell]));
    if (hadFocus) (view.querySelector(".content button") ?? view.parentElement).focus({ preventScroll: true });
  }

  const start = () => work(ask);
  const waysOn = () => [runId && button("Resume", () => work(resume)), button(runId ? "Start again" : "Try again", start)];

  function offer(message, actions = button("Start research", start)) {
    display([el("h1.verdict", message), el("p.actions", actions)]);
  }

  async function displayAnswer(reply, progress) {
    const actions = reply.status !== "completed" && el("p.actions.ways-on", waysOn());
    const [content, citations] = await renderAnswer(reply, actions, signal);
    display(content, [citations, progress]);
  }

  function ask(stopped, onStep) {
    runId = undefined;
    return streamTool("research", { question }, stopped, (step) => {
      runId ??= RUN_ID.exec(step)?.[1];
      rememberRun(runId, user);
      onStep(step);
    });
  }

  /** The server may not yet have noticed that the run was left, and another tab may be going on with it. */
  async function whenEnded(stopped) {
    let reply;
    while ((reply = await callTool("research_get", { run_id: runId }, stopped)).status === "running") {
      await pause(POLL_MILLISECONDS);
    }
    return reply;
  }

  async function resume(stopped, onStep) {
    const reply = await whenEnded(stopped);
    return reply.status === "completed" ? reply : streamTool("research_resume", { run_id: runId }, stopped, onStep);
  }

  /** `getReply` takes a signal, and a function that shows a step. */
  async function work(getReply) {
    const stopping = new AbortController();
    const steps = el("ol.steps", { role: "log" });
    const stop = button("Stop", () => stopping.abort());
    display([el("h1.verdict.working", "Researching…"), el("div.card", steps, el("p.actions", stop))]);
    try {
      const reply = await getReply(AbortSignal.any([signal, stopping.signal]), (step) => steps.append(el("li", step)));
      signal.throwIfAborted();
      rememberRun((runId = reply.run_id), user);
      await displayAnswer(reply, steps.firstChild && panel("Progress", steps));
      announce(ending(reply));
    } catch (error) {
      if (stopping.signal.aborted) offer("Stopped.", waysOn());
      else if (!signal.aborted) displayFailure(error);
    }
  }

  function displayFailure(error) {
    if (error.code === "unauthenticated") onTokenRefused(error);
    else if (runId && ["not_found", "forbidden"].includes(error.code)) offer(`The last run is gone. ${error.message}`);
    else display(failure(error, !["invalid_input", "forbidden"].includes(error.code) && waysOn()));
  }

  async function displayLastRun() {
    const reply = await callTool("research_get", { run_id: runId }, signal);
    if (reply.status === "running") work(whenEnded);
    else await displayAnswer(reply);
  }

  if (wasAsked) start();
  else if (runId) await displayLastRun().catch(displayFailure);
  else offer("Research starts only when you ask for it, since a run may cost money.");
  return view;
}
