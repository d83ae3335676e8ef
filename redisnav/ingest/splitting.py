"""Cutting pages into records. Many pages are cut in a pool of processes, while this one reads and writes."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import NamedTuple

from pydantic_core import PydanticSerializationError

from redisnav.errors import InvalidInput
from redisnav.ingest import processes
from redisnav.ingest.page_records import whole_page
from redisnav.ingest.plan import Write
from redisnav.models.embedder import TokenWindow
from redisnav.store.pages import batched
from redisnav.store.written import ReadyPage

POOL_FROM_PAGES = 200  # fewer are done before a pool has started
_MAX_WORKERS = 4  # the process that reads and writes cannot feed more
_PAGES_A_TASK = 8
_TASKS_AHEAD = 4  # for each worker

Split = ReadyPage | InvalidInput


class Cutting(NamedTuple):
    """What shapes a source's records, besides its pages."""

    window: TokenWindow
    language: str
    keywords_only: bool


@contextmanager
def split_pages(
    writes: Iterable[Write], expected: int, cutting: Cutting, stored_digests: Mapping[str, str]
) -> Iterator[Iterator[tuple[Write, Split]]]:
    """Each page with its records, or with why it has none, in order. No process outlives the block."""
    jobs = ((write, stored_digests.get(write.page_id, "")) for write in writes)
    if expected < POOL_FROM_PAGES or (cores := processes.usable_cores()) < 2:
        yield ((write, _split(write, digest, cutting)) for write, digest in jobs)
        return
    workers = min(cores, _MAX_WORKERS)
    with processes.pool(workers) as pool:
        yield _in_pool(pool, batched(jobs, _PAGES_A_TASK), workers * _TASKS_AHEAD, cutting)


def _in_pool(
    pool: Executor, tasks: Iterable[list[tuple[Write, str]]], ahead: int, cutting: Cutting
) -> Iterator[tuple[Write, Split]]:
    under_way: deque[tuple[list[Write], Future[list[Split]]]] = deque()
    for jobs in tasks:
        under_way.append(([write for write, _ in jobs], pool.submit(_split_all, jobs, cutting)))
        while under_way and (len(under_way) >= ahead or under_way[0][1].done()):
            writes, done = under_way.popleft()
            yield from zip(writes, done.result(), strict=True)
    for writes, done in under_way:
        yield from zip(writes, done.result(), strict=True)


def _split_all(jobs: list[tuple[Write, str]], cutting: Cutting) -> list[Split]:
    return [_split(write, digest, cutting) for write, digest in jobs]


def _split(write: Write, stored_digest: str, cutting: Cutting) -> Split:
    try:
        whole = whole_page(
            write.loaded.page, write.page_id, write.policy, cutting.window, keywords_only=cutting.keywords_only
        )
        return (
            ReadyPage(write.page_id, stored_digest) if whole.digest == stored_digest else whole.ready(cutting.language)
        )
    except InvalidInput as error:
        return error
    except (UnicodeEncodeError, PydanticSerializationError):
        return InvalidInput("its name or text is not valid Unicode")
