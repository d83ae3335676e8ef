"""The state of a namespace, for its operator."""

from pydantic import BaseModel

from redisnav.access import labels
from redisnav.records import SourceSpec
from redisnav.settings import Settings
from redisnav.store import indexes
from redisnav.store.connection import address
from redisnav.store.database import Database

PARTIAL_RESULTS = (
    "This Redis returns partial results when a query times out, without saying so. Make it fail instead: "
    "`search-on-timeout fail` on Redis 8, or the module argument `ON_TIMEOUT FAIL` on Redis Stack."
)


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
    infos = {entity.name: indexes.info(database, database.keys.alias(entity)) for entity in entities}
    pending = int(database.call("SCARD", database.keys.pending))
    warnings = [PARTIAL_RESULTS] if indexes.allows_partial_results(database) else []
    if pending:
        warnings.append(
            f"Vectors are still coming for {pending:,} pages. If no ingest is running, run `redisnav sync`."
        )
    warnings += (
        f"The settings have [sources.{name}], but no source has that name."
        for name in sorted(settings.sources.keys() - catalog.sources.keys())
    )
    if any(source.rights != labels.rights_digest(name, settings) for name, source in catalog.sources.items()):
        warnings.append("The pages were stored under other access rules than the settings have. Run `redisnav sync`.")
    return Status(
        redis=address(database.client),
        namespace=database.keys.namespace,
        model=catalog.model,
        language=catalog.language,
        generation=catalog.generation,
        records={name: int(info["num_docs"]) for name, info in infos.items()},
        indexing_failures=sum(int(info["hash_indexing_failures"]) for info in infos.values()),
        pages_awaiting_vectors=pending,
        sources=[source.spec for source in catalog.sources.values()],
        warnings=warnings,
    )
