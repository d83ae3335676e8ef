// Shows the view that the address names, and again whenever the address or the token changes.

import { address, currentPlace } from "./addresses.js";
import { announce, el } from "./dom.js";
import { fillForm, focusQuestion, offerSources, offerTools, onAsk } from "./form.js";
import { claimEntry, restoreScroll, stopTrackingScroll } from "./history.js";
import { onTokenChange, showUser } from "./identity.js";
import { MODES } from "./modes.js";
import { problemView } from "./problem.js";
import { describeServer, fetchAbout, ServerError } from "./server.js";
import { welcomeView } from "./welcome.js";

const RECHECK_MILLISECONDS = 30_000;
const main = document.getElementById("view");
let server = null; // all that is known under the current token
let showing = new AbortController();

/** `wasAsked` tells the form's submission from a link, a reload or Back. */
async function show({ wasAsked = false } = {}) {
  const signal = leaveView();
  const unreachable = server ? null : await connect(signal).catch((error) => error);
  if (signal.aborted) return;
  claimEntry(server?.user);
  const { view, parameters } = currentPlace();
  const mode = parameters.q && MODES.get(view);
  // The browser's list of earlier pages outlives a sign-in, so a user's question is not in the title.
  document.title = [mode && !server?.user && parameters.q, mode?.label, "redisnav"].filter(Boolean).join(" · ");
  fillForm(view, parameters);
  let content;
  try {
    if (unreachable) throw unreachable;
    if (mode?.waiting) main.replaceChildren(el("h1.verdict.working", mode.waiting));
    if (mode && !server.tools.includes(mode.tool)) throw notOffered(mode);
    content = await (mode ? mode.render : welcomeView)(parameters, { ...server, signal, wasAsked, onTokenRefused });
  } catch (error) {
    if (error.code === "unauthenticated" && !signal.aborted) forgetUser();
    content = problemView(error, server?.tools ?? [], () => show());
  }
  if (signal.aborted) return;
  main.replaceChildren(content);
  main.ariaBusy = false;
  // "Next part" leads to the start of that part, wherever its marked passage is.
  const marked = parameters.part ? null : main.querySelector(".marked");
  if (!mode) focusQuestion();
  else if (!wasAsked) (marked ?? main).focus({ preventScroll: true });
  announce(main.querySelector("h1")?.textContent ?? "");
  restoreScroll(marked);
}

/** For a view that is already on the screen. */
function onTokenRefused(error) {
  leaveView();
  forgetUser();
  main.replaceChildren(problemView(error, [], () => show()));
  main.ariaBusy = false;
}

/** Cancel what the current view still waits for. Returns the signal of the next one. */
function leaveView() {
  showing.abort();
  stopTrackingScroll();
  main.ariaBusy = true;
  return (showing = new AbortController()).signal;
}

async function connect(signal) {
  const described = await describeServer();
  signal.throwIfAborted(); // the token may have changed meanwhile
  server = described;
  document.getElementById("namespace").textContent = `namespace ${server.namespace}`;
  showUser(server.user);
  offerTools(server.tools, currentPlace().view);
  offerSources(server.sources ?? []);
}

/** Remove all that the last token opened, from the screen and from memory. */
function forgetUser() {
  server = null;
  main.replaceChildren();
  announce("");
  showUser(null);
  offerSources([]);
}

/** Take the view away if the server no longer accepts the token, or takes it for someone else's. */
async function recheckToken() {
  const checked = server;
  if (!checked?.user || document.hidden) return;
  const isStale = await fetchAbout().then(
    ({ user }) => user !== checked.user,
    (error) => error.code === "unauthenticated",
  );
  if (!isStale || server !== checked) return;
  forgetUser();
  show();
}

function notOffered({ tool }) {
  return new ServerError({ code: "forbidden", message: `This server does not offer you the tool ${tool}.` });
}

onAsk((view, parameters) => {
  const target = address(view, parameters);
  if (target === location.hash) history.replaceState(null, "");
  else history.pushState(null, "", target);
  show({ wasAsked: true });
});

onTokenChange(() => {
  forgetUser();
  fillForm("", {});
  show();
});

// The browser may keep a page alive and revive it on Back, after the reader has signed out on a later one.
addEventListener("pagehide", () => {
  leaveView();
  forgetUser();
  fillForm("", {});
});
addEventListener("pageshow", (event) => event.persisted && show());
addEventListener("hashchange", () => show());
for (const event of ["focus", "visibilitychange"]) addEventListener(event, recheckToken);
setInterval(recheckToken, RECHECK_MILLISECONDS);
showUser(null);
show();
