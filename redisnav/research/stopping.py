"""When the model must stop searching and answer. Code decides this, since a model might never stop."""

from redisnav.research.inquiry import Inquiry
from redisnav.research.jira_mentions import concerns_jira
from redisnav.research.question_parts import parts_of
from redisnav.text.words import terms

MAX_STEPS = 16
MAX_REPEATS = 2


def is_covered(inquiry: Inquiry, language: str) -> bool:
    """Whether every part of the question has sufficient evidence."""
    question, calls = inquiry.question, inquiry.calls
    searches = [set(terms(call.query, language)) for call in calls if call.sufficient and call.query != question]
    is_whole_found = any(call.sufficient and call.query == question for call in calls)
    has_issue = any(call.sources for call in calls if call.is_jira and call.tool != "jira_search")

    def has_evidence(part: str) -> bool:
        if inquiry.has_jira and concerns_jira(part):
            return has_issue
        wanted = set(terms(part, language))
        return (part == question and is_whole_found) or any(2 * len(wanted & one) >= len(wanted) for one in searches)

    return all(map(has_evidence, parts_of(question)))
