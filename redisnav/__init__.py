"""Exact, cited evidence from documentation, on Redis. What is named here is the whole public API."""

from redisnav.errors import (
    Busy,
    Conflict,
    Forbidden,
    InvalidInput,
    NotFound,
    RedisnavError,
    Unauthenticated,
    Unavailable,
)
from redisnav.ingest.report import IngestReport
from redisnav.navigator import Navigator
from redisnav.records import Access, Caller, Command, Page
from redisnav.retrieval.results import Hit, SearchReply
from redisnav.settings import Settings

__all__ = [
    "Access",
    "Busy",
    "Caller",
    "Command",
    "Conflict",
    "Forbidden",
    "Hit",
    "IngestReport",
    "InvalidInput",
    "Navigator",
    "NotFound",
    "Page",
    "RedisnavError",
    "SearchReply",
    "Settings",
    "Unauthenticated",
    "Unavailable",
]
