"""The whole public API. `redisnav` gives these names."""

from redisnav.config.settings import Settings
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
from redisnav.project_sync.initializing import InitReport
from redisnav.project_sync.pruning import PruneReport
from redisnav.records import Access, Caller, Command, Page, SourceSpec
from redisnav.research.replies import Citation, Removal, ResearchReply
from redisnav.retrieval.commands import CommandRecord, CommandReply
from redisnav.retrieval.read import Heading, Link, ReadReply
from redisnav.retrieval.replies import Reply
from redisnav.retrieval.results import DeniedResult, Hit, NextCall, Passage, SearchReply
from redisnav.retrieval.source_list import IndexedSource, SourcesReply
from redisnav.upgrades.report import ChangesReply, ChangeSummary, LineFinding, Note, OtherChange, Unchecked

__all__ = [
    "Access",
    "Busy",
    "Caller",
    "ChangeSummary",
    "ChangesReply",
    "CheckReport",
    "Citation",
    "Command",
    "CommandRecord",
    "CommandReply",
    "Conflict",
    "DeniedResult",
    "Forbidden",
    "Heading",
    "Hit",
    "IndexedSource",
    "IngestReport",
    "InitReport",
    "InvalidInput",
    "LineFinding",
    "Link",
    "Navigator",
    "NextCall",
    "NotFound",
    "Note",
    "OtherChange",
    "Page",
    "Passage",
    "PruneReport",
    "ReadReply",
    "RedisnavError",
    "Removal",
    "Reply",
    "ResearchReply",
    "SearchReply",
    "Settings",
    "SourceSpec",
    "SourcesReply",
    "Status",
    "Unauthenticated",
    "Unavailable",
    "Unchecked",
]
