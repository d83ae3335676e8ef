"""Finding mentions of Jira issues and their SLAs in a text."""

import re

SLA = re.compile(r"\b(?:SLAs?|breach\w*|time to (?:resolution|first response))\b", re.IGNORECASE)
_ISSUE_KEY = re.compile(r"(?<![A-Za-z0-9])(?P<project>[A-Z][A-Z0-9_]+)-[0-9]+(?![A-Za-z0-9]|[-.][0-9])")
_STANDARDS = {"AES", "CRC", "CVE", "CWE", "FIPS", "IEEE", "ISO", "PEP", "RFC", "RSA", "SHA", "TLS", "UTF"}
_TRACKER_WORDS = re.compile(r"\b(?:jira|tickets?|issues?|bugs?|incidents?|sla)\b", re.IGNORECASE)


def issue_keys(text: str) -> list[str]:
    """Return the words that look like Jira keys, except the names of standards, such as UTF-8."""
    return list(dict.fromkeys(key[0] for key in _ISSUE_KEY.finditer(text) if key["project"] not in _STANDARDS))


def concerns_jira(text: str) -> bool:
    return bool(issue_keys(text) or _TRACKER_WORDS.search(text))
