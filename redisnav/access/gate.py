"""The one gate that every read passes."""

import logging
from collections.abc import Mapping

from redisnav import ids
from redisnav.access import labels
from redisnav.access.checker import Checker
from redisnav.access.restrictions import Restrictions
from redisnav.config.settings import Settings
from redisnav.errors import RedisnavError
from redisnav.records import Caller, Policy

_log = logging.getLogger(__name__)


class Gate:
    """Decides for one caller during one request. It asks about no page twice, and remembers nothing afterwards."""

    def __init__(self, caller: Caller, settings: Settings, checkers: Mapping[str, Checker]) -> None:
        self.caller = caller
        self.refused: set[str] = set()
        self.unchecked: set[str] = set()
        """Pages that are withheld because their live check failed."""
        self.restrictions: Restrictions
        """Those of the catalog that is being read. The reader sets them."""
        self.hidden_sources: frozenset[str] = frozenset()
        """Other projects' own. The reader sets them too."""
        self._settings = settings
        self._checkers = dict(checkers)
        self._confirmed: set[str] = set()
        self._label_verdicts: dict[str, bool] = {}
        self._checker_names: dict[tuple[str, str], str | None] = {}

    def condition_tags(self, conditions: Mapping[str, Policy]) -> list[str]:
        """The values of the `conditions` tag that the caller meets."""
        categories = self._settings.categories
        met = (tag for tag, policy in conditions.items() if labels.admits(policy, self.caller, categories))
        return sorted({labels.NO_CONDITIONS, *met})

    def is_restricted(self, page_id: str) -> bool:
        """Whether the page is closed to the caller, whatever its stored labels say."""
        if ids.source_of(page_id) in self.hidden_sources:
            return True
        if not self.restrictions.apply_to(ids.source_of(page_id)):
            return False
        return not self.restrictions.admit(self.restrictions.of_page(page_id), self.caller)

    def labels_admit(self, page_id: str, policy: str) -> bool:
        if policy not in self._label_verdicts:
            parsed = labels.parse_policy(policy)
            self._label_verdicts[policy] = labels.admits(parsed, self.caller, self._settings.categories)
        return self._label_verdicts[policy] and not self.is_restricted(page_id)

    def checker_of(self, page_id: str, policy: str) -> str | None:
        source = ids.source_of(page_id)
        if (source, policy) not in self._checker_names:
            self._checker_names[source, policy] = labels.checker_name(
                labels.parse_policy(policy), source, self._settings
            )
        return self._checker_names[source, policy]

    def admit(self, policies: Mapping[str, str]) -> set[str]:
        """Which of these pages the caller may read. Give each with its stored policy, best ranked first."""
        waiting: dict[str, list[str]] = {}
        for page_id, policy in policies.items():
            if not self.labels_admit(page_id, policy):
                self.refused.add(page_id)
            elif (checker := self.checker_of(page_id, policy)) and not self._was_asked(page_id):
                waiting.setdefault(checker, []).append(page_id)
        for checker, page_ids in waiting.items():
            self._ask(checker, page_ids)
        return {page_id for page_id, policy in policies.items() if self.is_open(page_id, policy)}

    def is_open(self, page_id: str, policy: str) -> bool:
        """Whether the page is known to be readable, without asking anyone."""
        if not self.labels_admit(page_id, policy):
            return False
        return page_id in self._confirmed or not self.checker_of(page_id, policy)

    def may_name(self, page_id: str, policy: str) -> bool:
        """Whether a refused page's title and link may be shown."""
        source = ids.source_of(page_id)
        is_shown = self._settings.shows_denied(source) and source not in self.hidden_sources
        is_hidden = labels.parse_policy(policy).hidden or self.restrictions.of_page(page_id).policy.hidden
        return is_shown and page_id in self.refused and not is_hidden

    def _was_asked(self, page_id: str) -> bool:
        return page_id in self._confirmed or page_id in self.refused or page_id in self.unchecked

    def _ask(self, checker: str, page_ids: list[str]) -> None:
        verdicts: dict[str, bool] = {}
        try:
            if checker in self._checkers:
                verdicts = self._checkers[checker].check(self.caller, page_ids)
            else:
                _log.warning("The %s check is not configured, or failed earlier in this request.", checker)
        except RedisnavError as error:
            _log.warning("The %s check failed: %s", checker, error)
        if not verdicts:
            self._checkers.pop(checker, None)  # later rounds would only wait for the same failure
        for page_id in page_ids:
            verdict = verdicts.get(page_id)
            (self._confirmed if verdict is True else self.refused if verdict is False else self.unchecked).add(page_id)
