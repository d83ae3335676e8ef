"""The parts of a question, each of which needs evidence."""

import re

from redisnav.research.quotes import SENTENCE_BREAK
from redisnav.retrieval.pasted import message_of
from redisnav.retrieval.question import ASKING_AGAIN

MAX_PARTS = 4
SLA = re.compile(r"\b(?:SLAs?|breach\w*|time to (?:resolution|first response))\b", re.IGNORECASE)
_MIN_WORDS = 3
_ISSUE_KEY = re.compile(r"(?<![A-Za-z0-9])(?P<project>[A-Z][A-Z0-9_]+)-[0-9]+(?![A-Za-z0-9]|[-.][0-9])")
_STANDARDS = {"AES", "CRC", "CVE", "CWE", "FIPS", "IEEE", "ISO", "PEP", "RFC", "RSA", "SHA", "TLS", "UTF"}
_TRACKER_WORDS = re.compile(r"\b(?:jira|tickets?|issues?|bugs?|incidents?|sla)\b", re.IGNORECASE)


def parts_of(question: str) -> list[str]:
    """Sentences, and clauses that ask something new. A question with one part, or a pasted error, is that part."""
    if message_of(question) != question.strip() and question.count("\n") > 1:
        return [question]
    clauses = (clause.strip() for one in SENTENCE_BREAK.split(question) for clause in ASKING_AGAIN.split(one))
    parts = list(dict.fromkeys(clause for clause in clauses if len(clause.split()) >= _MIN_WORDS))
    return parts[-MAX_PARTS:] if parts[1:] else [question]  # background comes first, and the asking last


def issue_keys(text: str) -> list[str]:
    """What looks like a Jira key, except the names of standards, such as UTF-8."""
    return list(dict.fromkeys(key[0] for key in _ISSUE_KEY.finditer(text) if key["project"] not in _STANDARDS))


def concerns_jira(text: str) -> bool:
    return bool(issue_keys(text) or _TRACKER_WORDS.search(text))
