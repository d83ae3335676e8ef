// Shows the view that the address names, and again whenever the address or the token changes.

import { announce, el } from "./dom.js";
import { fillForm, focusQuestion, offerTools, onAsk } from "./form.js";
import { askForToken, onTokenChange, showUser } from "./identity.js";
import { MODES } from "./modes.js";
import { button, failure } from "./components.js";
import { address, currentPlace } from "./addresses.js";
import { describeServer, hasToken, ServerError } from "./server.js";

const main = document.getElementById("view");
let server = null;
let showing = new AbortController();

/** `wasAsked` tells the form's submission from a link, a reload or Back. */
async function show({ wasAsked = false } = {}) {
  showing.abort();
  const { signal } = (showing = new AbortController());
  const { view, parameters } = currentPlace();
  const mode = parameters.q && MODES.get(view);
  document.title = mode ? `${parameters.q} · ${mode.label} · redisnav` : "redisnav";
  fillForm(view, parameters);
  main.ariaBusy = true;
  let content;
  try {
    if (!server) await connect(signal);
    if (mode && !server.tools.includes(mode.tool)) throw notOffered(mode);
    content = mode ? await mode.render(parameters, { ...server, signal, wasAsked }) : welcome(server);
  } catch (error) {
    content = problem(error);
  }
  if (signal.aborted) return;
  main.replaceChildren(content);
  main.ariaBusy = false;
  if (!mode) focusQuestion();
  else if (!wasAsked) main.focus({ preventScroll: true });
  announce(main.querySelector("h1")?.textContent ?? "");
  scrollTo(0, history.state?.scrolled ?? 0);
}

async function connect(signal) {
  const described = await describeServer();
  signal.throwIfAborted(); // the token may have changed meanwhile
  server = { ...described, answers: new Map() }; // a new token starts with no answers
  document.getElementById("namespace").textContent = `namespace ${server.namespace}`;
  showUser(server.user);
  offerTools(server.tools, currentPlace().view);
}

function notOffered({ tool }) {
  return new ServerError({ code: "forbidden", message: `This server does not offer you the tool ${tool}.` });
}

function welcome({ tools, instructions }) {
  const offered = [...MODES.values()].filter((mode) => tools.includes(mode.tool));
  return el(
    "section.welcome.prose",
    el("h1", "See the documentation as your agent does"),
    el("dl", offered.map(({ label, purpose }) => [el("dt", label), el("dd", purpose)])),
    el("p.quiet", "Press ", el("kbd", "/"), " at any time to search. Every view has an address that you can share."),
    el("details", el("summary", "What agents are told about this index"), el("p", instructions)),
  );
}

function problem(error) {
  if (error.code === "unauthenticated") {
    const message = hasToken() ? error.message : "This server needs a token.";
    return failure({ message }, button("Enter a token", askForToken));
  }
  const { view, parameters } = currentPlace();
  if (error.code === "not_found" && view !== "search" && server?.tools.includes("search")) {
    return failure(error, el("a", { href: address("search", { q: parameters.q }) }, "Search for it instead"));
  }
  const isFinal = ["invalid_input", "not_found", "forbidden"].includes(error.code);
  return failure(error, !isFinal && button("Try again", () => show()));
}

onAsk((view, parameters) => {
  const target = address(view, parameters);
  if (target === location.hash) history.replaceState(null, "");
  else history.pushState(null, "", target);
  show({ wasAsked: true });
});

onTokenChange(() => {
  server = null;
  main.replaceChildren(); // what the last token opened must not stay on the screen
  showUser(null);
  show();
});

// A view is fetched again on Back, which is too late for the browser to restore the scroll position itself.
history.scrollRestoration = "manual";
main.addEventListener("click", () => history.replaceState({ scrolled: scrollY }, ""));
addEventListener("hashchange", () => show());
showUser(null);
show();
