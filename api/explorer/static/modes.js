// The views, by the name that an address gives them. Each is offered only if the server lists its tool.

import { changesView } from "./changes.js";
import { codeView } from "./code.js";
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
      prompt: "The name of a function, class, option or command",
      purpose: "A signature with its arguments, where it is defined, and the pages that use it.",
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
    code: {
      tool: "read",
      label: "Code",
      action: "Open",
      prompt: "An object or a file of a package, such as Flask.run or flask/app.py:42",
      purpose: "The source code that the project runs, with its file and lines.",
      render: codeView,
    },
    changes: {
      tool: "changes",
      label: "Upgrade",
      action: "Check",
      prompt: "A dependency, and the version to move to: httpx, or httpx 0.28.1",
      purpose: "The project's lines that an upgrade breaks, with the maintainers' notes.",
      waiting: "Checking the project against both versions. The first time, this downloads the release…",
      render: changesView,
    },
  }),
);
