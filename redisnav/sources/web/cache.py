"""A disk cache of a website's responses. It allows conditional requests, and keeps a crawl's pages out of memory."""

from pathlib import Path
from tempfile import NamedTemporaryFile

from pydantic import Field, ValidationError

from redisnav import ids
from redisnav.errors import Unavailable
from redisnav.records import Record

_PAGES = "the list of pages"  # kept under a name that no URL has


class Headers(Record):
    media_type: str = ""
    charset: str | None = None
    validators: dict[str, str] = Field(default_factory=dict)
    """The request headers that ask whether this copy is still current."""


class WebCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._used: set[Path] = set()

    def get(self, url: str) -> tuple[Headers, bytes] | None:
        try:
            headers, _, body = self._file(url).read_bytes().partition(b"\n")
            return Headers.model_validate_json(headers), body
        except (OSError, ValidationError):
            return None

    def put(self, url: str, headers: Headers, body: bytes) -> None:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=self._folder, delete=False) as draft:
                draft.write(headers.model_dump_json().encode() + b"\n" + body)
            Path(draft.name).replace(self._file(url))
        except OSError as error:
            raise Unavailable(f"the cache in {self._folder} cannot be written: {error.strerror}") from None

    def known_pages(self) -> list[str]:
        """The URLs that earlier crawls gave as pages."""
        remembered = self.get(_PAGES)
        return remembered[1].decode().split() if remembered else []

    def remember_pages(self, urls: list[str]) -> None:
        self.put(_PAGES, Headers(), "\n".join(dict.fromkeys(urls)).encode())

    def drop_unused(self) -> None:
        for file in set(self._folder.glob("*")) - self._used:
            file.unlink(missing_ok=True)

    def _file(self, url: str) -> Path:
        file = self._folder / ids.digest(url)
        self._used.add(file)
        return file
