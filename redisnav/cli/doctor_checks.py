"""What `doctor` does: one small real request to each configured part. A part that fails does not stop the others."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from importlib import import_module

from redisnav.access import confluence
from redisnav.access.gateway import GatewayChecker
from redisnav.atlassian.findings import Finding, examine
from redisnav.atlassian.jira import Jira
from redisnav.config.settings import DEFAULT_MODEL, Gateway, JiraSite, Llm, Settings
from redisnav.errors import InvalidInput, RedisnavError, Unavailable
from redisnav.ingest.status import status
from redisnav.models.loading import Embedders
from redisnav.models.reranker import Reranker
from redisnav.records import ANONYMOUS, Caller
from redisnav.store import diagnosis
from redisnav.store.catalog import Catalog
from redisnav.store.database import Database

_TEXT = "Is this service working?"


def check_up(
    settings: Settings, caller: Caller | None, token: str | None, content_id: str | None, issue: str | None
) -> Iterator[Finding]:
    """Each finding as soon as it is known. The holder of a token that verifies takes the place of `caller`."""
    with closing(Database(settings)) as database:
        redis, *redis_settings = diagnosis.diagnose(database)
        yield redis
        yield from (finding if finding.ok else _warning(finding.check, finding.detail) for finding in redis_settings)
        if redis.ok:
            yield from _index(database, settings, told={finding.detail for finding in redis_settings})
        catalog = database.catalog() if redis.ok else Catalog()
    yield from _part("Embedder", partial(_try_embedder, settings, catalog))
    if "reranker" in settings.model_fields_set:
        yield from _part("Reranker", partial(_try_reranker, settings))
    if settings.research.hub_url:
        yield from _part("Hub", partial(_try_hub, settings.research.hub_url))
    if settings.llm:
        yield from _part("Model", partial(_try_model, settings.llm, settings.research.deadline))
    if settings.auth.issuer or token:
        identity = import_module("redisnav_api.auth_checks")  # by name, because that package imports this one
        yield from identity.diagnose_issuer(settings.auth) if settings.auth.issuer else ()
        if token:
            caller, findings = identity.diagnose_token(settings.auth, token)
            yield from findings
    if settings.gateway:
        yield from _part("Gateway", partial(_try_gateway, settings.gateway, settings, caller or ANONYMOUS))
    if settings.confluence:
        yield from confluence.diagnose(settings.confluence, settings.live_check, caller, content_id, settings.jira)
    if settings.jira:
        yield from _jira(settings.jira, caller, issue)


def _part(name: str, attempt: Callable[[], str]) -> list[Finding]:
    return examine([(name, attempt)])


def _warning(check: str, detail: str) -> Finding:
    return Finding(check=check, ok=True, warning=True, detail=detail)


def _index(database: Database, settings: Settings, told: set[str]) -> Iterator[Finding]:
    try:
        state = status(database, settings)
    except RedisnavError as error:
        yield Finding(check="Index", ok=False, detail=str(error))
        return
    if state.records:
        counts = ", ".join(f"{count:,} {name}" for name, count in state.records.items())
        yield Finding(check="Index", ok=True, detail=f"The namespace {state.namespace} has {counts}.")
    else:
        yield _warning("Index", f"Nothing is indexed in the namespace {state.namespace}. Run `redisnav ingest SOURCE`.")
    yield from (_warning("Index", warning) for warning in state.warnings if warning not in told)


def _try_embedder(settings: Settings, catalog: Catalog) -> str:
    """A whole batch, since a service may limit its size."""
    catalog.check_settings(settings.model, settings.language)
    name = settings.model or catalog.model or DEFAULT_MODEL
    embedder = Embedders(settings)[name]
    dims = embedder.embed([_TEXT] * settings.embeddings.batch_size).shape[1]
    if catalog.revision:
        catalog.check_vectors(dims, embedder.fingerprint)
    return f"{name} gives vectors of {dims} dimensions."


def _try_reranker(settings: Settings) -> str:
    if not Reranker(settings.reranker).score(_TEXT, [_TEXT], settings.rerank_deadline):
        raise Unavailable(f"{settings.reranker} scored nothing in time. Raise rerank_deadline.")
    return f"{settings.reranker} scored a passage."


def _try_hub(url: str) -> str:
    from redisnav.research.hub import try_agent

    return asyncio.run(try_agent(url))


def _try_model(llm: Llm, seconds: float) -> str:
    from redisnav.research.model_trial import try_model

    return asyncio.run(try_model(llm, seconds))


def _try_gateway(gateway: Gateway, settings: Settings, caller: Caller) -> str:
    with closing(GatewayChecker(gateway, settings.live_check)) as checker:
        try:
            checker.check(caller, ["redisnav-doctor"])
        except Unavailable as error:
            raise Unavailable(f"{error} Check gateway.url and gateway.token.") from None
    return "It answered a question about a page."


def _jira(site: JiraSite, caller: Caller | None, issue: str | None) -> list[Finding]:
    try:
        jira = Jira(site)
    except InvalidInput as error:
        return [Finding(check="Jira settings", ok=False, detail=str(error))]
    with closing(jira):
        return jira.diagnose(caller, issue)
