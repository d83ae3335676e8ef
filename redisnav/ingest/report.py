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
    is_complete: bool = True
    """False if a part of the origin could not be reached. The next sync tries it again."""
    known_by: str = ""
    """For a project's dependency, what gave its version: `installed`, `locked`, `pinned` or `range`."""

    @property
    def pages(self) -> int:
        """How many the source has now, but for those that failed."""
        return len(self.added) + len(self.changed) + self.unchanged

    @property
    def ok(self) -> bool:
        return not self.failed and not self.held_back
