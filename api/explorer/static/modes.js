// The views, by the name that an address gives them. Each is offered only if the server lists its tool.

import { commandView } from "./command.js";
import { readView } from "./read.js";
import { researchView } from "./research.js";
import { searchView } from "./search.js";

export const MODES = new Map(
  Object.entries({
    search: {
      tool: "search",
      label: "Search",
      action: "Search",
      prompt: "Ask the documentation a question",
      purpose: "The passages that answer it, with the route and the signals that chose them.",
      render: searchView,
    },
    research: {
      tool: "research",
      label: "Research",
      action: "Research",
      prompt: "Hand over a whole question",
      purpose: "An answer from several pages, with quotes that are checked against their sources.",
      render: researchView,
    },
    command: {
      tool: "get_command",
      label: "Command",
      action: "Look up",
      prompt: "The exact name of a command",
      purpose: "A command's syntax and arguments, and the pages that use it.",
      render: commandView,
    },
    read: {
      tool: "read",
      label: "Page",
      action: "Open",
      prompt: "The id of a page, a section or a passage",
      purpose: "A page as it is indexed, with its outline and links.",
      render: readView,
    },
  }),
);
