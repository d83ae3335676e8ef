"""The state of a namespace, for its operator."""

from pydantic import BaseModel

from redisnav.records import SourceSpec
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


def status(database: Database) -> Status:
    catalog = database.catalog()
    entities = catalog.entities if catalog.revision else []
    infos = {entity.name: indexes.info(database, database.keys.alias(entity)) for entity in entities}
    pending = int(database.call("SCARD", database.keys.pending))
    warnings = [PARTIAL_RESULTS] if indexes.allows_partial_results(database) else []
    if pending:
        warnings.append(
            f"Vectors are still coming for {pending:,} pages. If no ingest is running, run `redisnav sync`."
        )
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
