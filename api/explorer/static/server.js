// Calls to the server, with the reader's token.

import { currentToken } from "./token.js";

export class ServerError extends Error {
  constructor({ code, message, request_id }) {
    super(message);
    this.code = code;
    this.requestId = request_id;
  }
}

export const endpoint = (path) => new URL(path, document.baseURI).href;

/** The namespace, the user, the sources, and the instructions for agents. */
export const fetchAbout = async () => (await request("about")).json();

/** That, and the names of the tools that this user may call. */
export async function describeServer() {
  const [about, tools] = await Promise.all([fetchAbout(), request("tools").then((response) => response.json())]);
  return { ...about, tools: tools.map((tool) => tool.function.name) };
}

export async function callTool(name, given, signal) {
  return (await post(`tools/${name}`, given, signal, "application/json")).json();
}

/** Call one of the routes that serve only the explorer. */
export async function callExplorer(name, given, signal) {
  return (await post(`explorer/${name}`, given, signal, "application/json")).json();
}

/** Call a long tool, and tell `onProgress` of each step. Aborting the signal cancels the work on the server. */
export async function streamTool(name, given, signal, onProgress) {
  const response = await post(`tools/${name}`, given, signal, "text/event-stream");
  for await (const { event, data } of events(response.body)) {
    if (event === "result") return data;
    if (event === "error") throw new ServerError(data.error);
    if (event === "progress") onProgress(data.message);
  }
  throw new ServerError({ code: "unavailable", message: "The connection closed before the answer came." });
}

function post(path, given, signal, accept) {
  const headers = { Accept: accept, "Content-Type": "application/json" };
  return request(path, { method: "POST", body: JSON.stringify(given), headers, signal });
}

async function request(path, options = {}) {
  const token = currentToken();
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(endpoint(path), { ...options, headers, cache: "no-store" }).catch(() => {
    throw new ServerError({ code: "unavailable", message: "The server could not be reached." });
  });
  if (response.ok) return response;
  // A proxy's error page is not in our shape.
  const reply = await response.json().catch(() => null);
  const unexplained = { code: "unavailable", message: `The server answered with the status ${response.status}.` };
  throw new ServerError(reply?.error?.message ? reply.error : unexplained);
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
