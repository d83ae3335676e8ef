"""Building JQL from a user's words, none of which can become an operator."""

import re

from redisnav.atlassian.client import quoted
from redisnav.errors import InvalidInput

MAX_CHARACTERS = 500


def build_jql(text: str = "", project: str = "", status: str = "", assignee: str = "") -> str:
    filters = {"project": project.strip(), "status": status.strip(), "assignee": assignee.strip()}
    for name, value in {"text": text, **filters}.items():
        if len(value) > MAX_CHARACTERS:
            raise InvalidInput(f"The {name} is over the limit of {MAX_CHARACTERS} characters.")
        if not "".join(value.split()).isprintable():
            raise InvalidInput(f"The {name} holds a character that cannot be printed.")
    clauses = [f"{name} = {quoted(value)}" for name, value in filters.items() if value]
    if text.strip():
        return " AND ".join([*clauses, _text_clause(text)])  # with no order given, the best match comes first
    if not clauses:
        raise InvalidInput("Give at least one of text, project, status and assignee.")
    return " AND ".join(clauses) + " ORDER BY updated DESC"


def _text_clause(text: str) -> str:
    # Inside the string, Jira reads a second language, whose operators are punctuation and words in upper case.
    words = re.sub(r"""[-+&|!(){}\[\]^~*?\\:/"]""", " ", text.lower())
    if not re.search(r"\w", words):
        raise InvalidInput("The text holds no word to search for.")
    # Not `text ~`: that also matches comments, and a match would betray those that the user may not read.
    return f"(summary ~ {quoted(words)} OR description ~ {quoted(words)})"
