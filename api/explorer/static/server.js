// Calls to the server, with the reader's token.

import { currentToken } from "./token.js";

const PATIENCE_MILLISECONDS = 3000; // before the server is asked whether it is alive
const SIGN_OF_LIFE_MILLISECONDS = 5000;

export const WHOLE_REPLY = { max_tokens: 100_000 }; // no model reads it

export class ServerError extends Error {
  constructor({ code, message, request_id }) {
    super(message);
    this.code = code;
    this.requestId = request_id;
  }
}

const unavailable = (message) => new ServerError({ code: "unavailable", message });
const json = (response) => response.json();

export const endpoint = (path) => new URL(path, document.baseURI).href;

/** The namespace, the user, the sources, and the instructions for agents. */
export const fetchAbout = () => request("about", {}, json);

/** That, and the names of the tools that this user may call. */
export async function describeServer() {
  const [about, tools] = await Promise.all([fetchAbout(), request("tools", {}, json)]);
  return { ...about, tools: tools.map((tool) => tool.function.name) };
}

export const callTool = (name, given, signal) => request(`tools/${name}`, posting(given, signal), json);

/** Call one of the routes that serve only the explorer. */
export const callExplorer = (name, given, signal) => request(`explorer/${name}`, posting(given, signal), json);

/** Call a long tool, and tell `onProgress` of each step. Aborting the signal cancels the work on the server. */
export function streamTool(name, given, signal, onProgress) {
  return request(`tools/${name}`, posting(given, signal, "text/event-stream"), async (response) => {
    for await (const { event, data } of events(response.body)) {
      if (event === "result") return data;
      if (event === "error") throw new ServerError(data.error);
      if (event === "progress") onProgress(data.message);
    }
    throw unavailable("The connection to the server broke before the answer came.");
  });
}

function posting(given, signal, accept = "application/json") {
  const headers = { Accept: accept, "Content-Type": "application/json" };
  return { method: "POST", body: JSON.stringify(given), headers, signal };
}

/** Whatever goes wrong, also while `read` takes the response, is thrown as a ServerError. */
async function request(path, options, read) {
  const token = currentToken();
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const [ended, frozen] = [new AbortController(), new AbortController()];
  const signal = AbortSignal.any([frozen.signal, options.signal].filter(Boolean));
  let response;
  abortIfFrozen(frozen, ended.signal);
  try {
    response = await fetch(endpoint(path), { ...options, headers, signal, cache: "no-store" });
    if (!response.ok) throw await errorIn(response);
    return await read(response);
  } catch (error) {
    if (error instanceof ServerError) throw error;
    if (frozen.signal.aborted) throw unavailable("The server has stopped answering. It may be frozen or overloaded.");
    if (response) throw unavailable("The connection to the server broke before the answer came.");
    throw unavailable("The server could not be reached. Is “redisnav serve” still running?");
  } finally {
    ended.abort();
  }
}

/** A call may rightly take minutes, so it is given up only when the server gives no sign of life either. */
async function abortIfFrozen(call, ended) {
  while (!call.signal.aborted) {
    await pause(PATIENCE_MILLISECONDS);
    if (ended.aborted) return;
    const signal = AbortSignal.timeout(SIGN_OF_LIFE_MILLISECONDS);
    // A server that is shutting down refuses new connections, but still finishes its calls.
    await fetch(endpoint("health/live"), { signal, cache: "no-store" }).catch(() => signal.aborted && call.abort());
  }
}

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** A proxy's error page is not in our shape. */
async function errorIn(response) {
  const reply = await response.json().catch(() => null);
  if (reply?.error?.message) return new ServerError(reply.error);
  return unavailable(`The server answered with the status ${response.status}.`);
}

async function* events(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const blocks = (unfinished + part.value).split("\n\n");
    unfinished = blocks.pop();
    for (const block of blocks) {
      const [, event, data] = /^event: (\w+)\ndata: (.*)$/s.exec(block) ?? [];
      if (event) yield { event, data: JSON.parse(data) };
    }
  }
}
