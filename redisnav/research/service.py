"""The research and Jira tools that the settings call for, and what they hold open."""

from contextlib import ExitStack, closing
from importlib import import_module

from anyio import to_thread

from redisnav.access.gate import Gate
from redisnav.research.replies import ResearchReply
from redisnav.research.researcher import Researcher
from redisnav.research.tools import Ask, research_tool, research_tools
from redisnav.retrieval.reader import Corpus
from redisnav.tools.jira import jira_tools
from redisnav.tools.registry import Registry
from redisnav.tools.tool import OnProgress, Tool


class ResearchService:
    def __init__(self, corpus: Corpus, registry: Registry) -> None:
        settings, jira = corpus.settings, None
        self._open = ExitStack()
        self.researcher: Researcher | None = None
        """None in a hub, which has no runs of its own."""
        if settings.jira:
            from redisnav.atlassian.jira import Jira

            jira = self._open.enter_context(closing(Jira(settings.jira)))
            registry.add(jira_tools(jira))
        if settings.research.hub_url:
            registry.add([_delegating_tool(settings.research.hub_url, settings.research.deadline)])
        else:
            self.researcher = self._open.enter_context(closing(Researcher(corpus, registry, jira)))
            registry.add(research_tools(self.researcher))

    def close(self) -> None:
        self._open.close()


def _delegating_tool(url: str, deadline: float) -> Tool:
    async def ask(given: Ask, gate: Gate, on_progress: OnProgress) -> ResearchReply:
        hub = await to_thread.run_sync(import_module, "redisnav.research.hub")  # a2a takes a second to import
        reply: ResearchReply = await hub.delegate(url, deadline, given.question, gate.caller, on_progress)
        return reply

    return research_tool(ask)
