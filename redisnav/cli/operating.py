"""Commands that look after Redis and the index."""

import json
import os
import shutil
from urllib.parse import unquote, urlsplit

from typer import Context, Exit, Typer

from redisnav.cli.options import Json
from redisnav.cli.output import show, show_json, show_list
from redisnav.navigator import Navigator
from redisnav.settings import Settings
from redisnav.store.embedded import EmbeddedServer

commands = Typer()


@commands.command()
def status(as_json: Json = False) -> None:
    """Show the server, the sources and what is indexed."""
    with Navigator() as docs:
        state = docs.status()
    if as_json:
        show_json(state)
        return
    show(f"Redis: {state.redis}{'' if docs.settings.redis_url else ' (embedded)'}\nNamespace: {state.namespace}")
    if state.records:
        show(f"Model: {state.model}, in {state.language}; generation {state.generation}")
        counts = ", ".join(f"{count} {name}" for name, count in state.records.items())
        show(f"Indexed: {counts}; {state.indexing_failures} indexing failures")
    else:
        show("Nothing is indexed. Run `redisnav ingest SOURCE`.")
    show_list("Sources", [f"{source.name or '(unnamed)'}: {source.origin}" for source in state.sources])
    show_list("Warnings", state.warnings)


@commands.command()
def sources(as_json: Json = False) -> None:
    """List the recorded sources."""
    with Navigator() as docs:
        recorded = docs.status().sources
    if as_json:
        print(json.dumps([source.model_dump() for source in recorded]))
    else:
        show("\n".join(f"{source.name or '(unnamed)'}\t{source.origin}" for source in recorded) or "No sources.")


@commands.command()
def check(as_json: Json = False) -> None:
    """Find orphans, missing vectors, indexing failures and broken links. Broken links alone do not fail it."""
    with Navigator() as docs:
        report = docs.check()
    if as_json:
        show_json(report)
    else:
        show(f"Checked {report.pages} pages. The index {'is sound' if report.ok else 'has faults'}.")
        show_list("Orphans, whose page is gone", report.orphans)
        show_list("Missing records (remove the source and ingest it again)", report.missing_records)
        show_list("Missing vectors (run `redisnav reindex`)", report.missing_vectors)
        show_list("Indexing failures", [f"{count} {name}" for name, count in report.not_indexed.items()])
        broken = [f"{page} → {target}" for page, targets in report.broken_links.items() for target in targets]
        show_list("Broken links", broken)
    raise Exit(0 if report.ok else 1)


@commands.command()
def stop() -> None:
    """Stop the embedded Redis. Its data stays, and the next command starts it again."""
    was_running = EmbeddedServer(Settings().home).stop()
    show("Stopped the embedded Redis." if was_running else "The embedded Redis is not running.")


@commands.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def cli(context: Context) -> None:
    """Run redis-cli, connected. Any arguments go to it."""
    settings = Settings()
    embedded = EmbeddedServer(settings.home)
    url = urlsplit(settings.redis_url.get_secret_value() if settings.redis_url else embedded.start())
    program = shutil.which("redis-cli") or str(embedded.program("redis-cli"))
    where = ["-s", url.path] if url.scheme == "unix" else ["-h", url.hostname or "", "-p", str(url.port or 6379)]
    options = [*(["--tls"] if url.scheme == "rediss" else []), *(["--user", url.username] if url.username else [])]
    # In the environment, where other users of the machine cannot see it.
    password = {"REDISCLI_AUTH": unquote(url.password)} if url.password else {}
    os.execve(program, [program, *where, *options, *context.args], os.environ | password)
