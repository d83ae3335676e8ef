"""Whether a sentence's URLs, issue keys and claims about issues rest on what the tools gave."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from redisnav.research.jira_mentions import SLA, issue_keys
from redisnav.research.replies import Removal
from redisnav.research.steps import Call, Quotable
from redisnav.text.markdown.code import unmask

_URL = re.compile(r"(?i)(?:\b[a-z][a-z0-9+.-]{0,30}://|\bwww\.|\bmailto:|(?<![\w:/])//(?=[\w-]+\.\w))[^\s<>\"'`)\]]+")
_TARGET = re.compile(r"""(?i)(?:\]\(|\b(?:href|src)=)\s*["'<]?([^\s"'>)]*)""")
_DETAILS = re.compile(
    r"\b(?:status|open|reopened|closed|done|resolved|unresolved|fixed|blocked|pending|to do|in progress|in review"
    r"|(?:un|re)?assign\w*|own(?:s|ed|er)|working on|descri\w+|says|states|reports)\b",
    re.IGNORECASE,
)
_CLAIMS = (("jira_issue", _DETAILS, "status, assignee or description"), ("jira_sla", SLA, "SLA"))


class ClaimChecker:
    def __init__(self, calls: Sequence[Call], *, has_jira: bool) -> None:
        self._calls = calls
        self._has_jira = has_jira
        self.sources: list[Quotable] = [source for call in calls for source in call.sources]

    def faults(self, sentence: str, about: Sequence[str]) -> Iterator[Removal]:
        """Yield the reasons to remove a sentence, whose code is masked.

        `about` has the keys of the issues that it is about.
        """
        if not _urls(sentence) <= self._urls:
            # The reason does not repeat the URL, which a hostile page may have dictated.
            yield Removal(check="url", reason="A sentence has a URL that came from no source.")
        for key in issue_keys(unmask(sentence)):
            if key not in self._keys:
                yield Removal(check="jira_key", reason=f"A sentence names {key}, which did not come from Jira.")
        for tool, words, what in _CLAIMS:
            for key in about if words.search(unmask(sentence)) else ():
                if key in self._keys and key not in self._fetched(tool):
                    reason = f"A sentence gives the {what} of {key}, which {tool} has not fetched."
                    yield Removal(check="jira_details", reason=reason)

    @cached_property
    def _urls(self) -> set[str]:
        closed = (page.url for call in self._calls for page in call.denied_results)
        urls = {
            *closed,
            *(url for source in self.sources for url in (source.url, *_urls(f"{source.url} {source.text}"))),
        }
        return (urls | {url.partition("#")[0] for url in urls}) - {""}

    @cached_property
    def _keys(self) -> set[str]:
        """The issue keys that an answer may name: those that came from Jira.

        Without Jira, a word that looks like a key, such as RS-232, may come from any source.
        """
        given = (one for call in self._calls if call.is_jira or not self._has_jira for one in call.sources)
        return {key for source in given for key in (source.id, *issue_keys(source.text))}

    def _fetched(self, tool: str) -> set[str]:
        return {source.id for call in self._calls if call.tool == tool for source in call.sources}


def _urls(markdown: str) -> set[str]:
    targets = map(unmask, _TARGET.findall(markdown))
    return {*targets, *(url.rstrip(".,;:!?*_") for url in _URL.findall(unmask(markdown)))}
