"""The research and Jira tools that the settings call for, and what they hold open."""

from contextlib import ExitStack, closing

from redisnav.research.researcher import Researcher
from redisnav.research.tools import research_tools
from redisnav.retrieval.reader import Corpus
from redisnav.tools.jira import jira_tools
from redisnav.tools.registry import Registry


class ResearchService:
    def __init__(self, corpus: Corpus, registry: Registry) -> None:
        settings, jira = corpus.settings, None
        self._open = ExitStack()
        if settings.jira:
            from redisnav.atlassian.jira import Jira

            jira = self._open.enter_context(closing(Jira(settings.jira)))
            registry.add(jira_tools(jira))
        self.researcher = self._open.enter_context(closing(Researcher(corpus, registry, jira)))
        registry.add(research_tools(self.researcher))

    def close(self) -> None:
        self._open.close()
