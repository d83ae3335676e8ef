"""What an ingest tells its caller, while it runs and when it ends."""

from collections.abc import Callable

from pydantic import BaseModel

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the pages done and the pages in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    pass


class IngestReport(BaseModel):
    source: str = ""
    dry_run: bool = False
    added: list[str] = []
    changed: list[str] = []
    removed: list[str] = []
    opened: list[str] = []
    """Stored pages that get more readers."""
    unchanged: int = 0
    skipped: dict[str, int] = {}
    """How many files were left out, for each reason."""
    failed: dict[str, str] = {}
    """The cause, for each file or URL that failed."""
    held_back: list[str] = []
    """Pages that are gone from the source, but are too many to remove without confirmation."""
    embedded_chunks: int = 0
    notes: dict[str, int] = {}

    @property
    def ok(self) -> bool:
        return not self.failed and not self.held_back
