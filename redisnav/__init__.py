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
from redisnav.ingest.check import CheckReport
from redisnav.ingest.report import IngestReport
from redisnav.ingest.status import Status
from redisnav.navigator import Navigator
from redisnav.records import Access, Caller, Command, Page
from redisnav.research.replies import ResearchReply
from redisnav.retrieval.commands import CommandReply
from redisnav.retrieval.read import ReadReply
from redisnav.retrieval.results import Hit, SearchReply
from redisnav.settings import Settings

__all__ = [
    "Access",
    "Busy",
    "Caller",
    "CheckReport",
    "Command",
    "CommandReply",
    "Conflict",
    "Forbidden",
    "Hit",
    "IngestReport",
    "InvalidInput",
    "Navigator",
    "NotFound",
    "Page",
    "ReadReply",
    "RedisnavError",
    "ResearchReply",
    "SearchReply",
    "Settings",
    "Status",
    "Unauthenticated",
    "Unavailable",
]
