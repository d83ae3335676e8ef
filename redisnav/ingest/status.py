"""The state of a namespace, for its operator."""

from collections.abc import Collection, Iterator

from pydantic import BaseModel

from redisnav import ids
from redisnav.access.rules import RuleSet
from redisnav.config.settings import Settings
from redisnav.records import SourceSpec
from redisnav.store import generations, indexes, snapshots
from redisnav.store.catalog import SourceRecord
from redisnav.store.connection import address
from redisnav.store.database import Database
from redisnav.store.diagnosis import diagnose
from redisnav.store.index_info import IndexInfo
from redisnav.store.locks import is_embedding
from redisnav.store.redis_errors import CUT_SHORT, STILL_BUILDING

_UNFINISHED_REINDEX = {
    "language": "A reindex to another language has not ended, so keyword search misses some pages.",
    "model": "A reindex to another model has not ended.",
}


class Status(BaseModel):
    redis: str
    namespace: str
    model: str
    language: str
    generation: int
    records: dict[str, int]
    indexing_failures: int
    pages_awaiting_vectors: int
    sources: list[SourceSpec]
    warnings: list[str]


def status(database: Database, settings: Settings) -> Status:
    catalog = database.catalog()
    entities = catalog.entities if catalog.revision else []
    infos = {entity.name: indexes.state(database, database.keys.alias(entity)) for entity in entities}
    pending = int(database.call("SCARD", database.keys.pending))
    warnings = list(_unfinished_work(database, infos.values()))
    if pending:
        advice = (
            "`redisnav embed` is at work" if is_embedding(database) else "If no ingest is running, run `redisnav embed`"
        )
        warnings.append(f"Vectors are still coming for {pending:,} pages. {advice}.")
    names = {name for source in catalog.sources for name in ids.names_of_source(source)}
    warnings += (
        f"The settings have [sources.{name}], but no source has that name."
        for name in sorted(settings.sources.keys() - names)
    )
    if any(_has_other_rules(source, settings) for source in catalog.sources.values()):
        warnings.append("The pages were stored under other access rules than the settings have. Run `redisnav sync`.")
    warnings += (finding.detail for finding in diagnose(database) if not finding.ok)
    return Status(
        redis=address(database.client),
        namespace=database.keys.namespace,
        model=catalog.model,
        language=catalog.language,
        generation=catalog.generation,
        records={name: info.records for name, info in infos.items()},
        indexing_failures=sum(info.failures for info in infos.values()),
        pages_awaiting_vectors=pending,
        sources=[source.spec for source in catalog.sources.values()],
        warnings=warnings,
    )


def _has_other_rules(source: SourceRecord, settings: Settings) -> bool:
    stored = source.rights or RuleSet.stored(source).digest
    return source.rules_are_pending or stored != RuleSet.configured(source.spec.name, settings).digest


def _unfinished_work(database: Database, infos: Collection[IndexInfo]) -> Iterator[str]:
    if any(info.is_building for info in infos):
        yield f"Redis {STILL_BUILDING}"
    if any(info.ran_out_of_memory for info in infos):
        yield f"Redis {CUT_SHORT}"
    if changing := generations.unfinished_reindex(database):
        yield (
            f"{_UNFINISHED_REINDEX[changing]} If none is running, run `redisnav reindex` again, with the {changing} "
            "that you want."
        )
    if snapshots.import_is_unfinished(database):
        yield "An import has not ended. If none is running, the next `import` or `ingest` removes what it wrote."
