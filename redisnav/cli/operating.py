"""Commands that look after Redis and the index."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from redis import SSLConnection
from typer import Context, Exit, Typer

from redisnav.cli.options import Json
from redisnav.cli.output import show, show_json, show_list
from redisnav.errors import InvalidInput
from redisnav.files import parse_toml, read_text
from redisnav.navigator import Navigator
from redisnav.settings import Settings
from redisnav.store.connection import url_options
from redisnav.store.embedded import EmbeddedServer

commands = Typer()

_CLI_FLAGS = {
    "host": "-h",
    "port": "-p",
    "path": "-s",
    "username": "--user",
    "ssl_ca_certs": "--cacert",
    "ssl_certfile": "--cert",
    "ssl_keyfile": "--key",
}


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
    home = _home()
    was_running = EmbeddedServer(home).stop()
    show(f"Stopped the embedded Redis of {home}." if was_running else f"The embedded Redis of {home} is not running.")


@commands.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def cli(context: Context) -> None:
    """Run redis-cli, connected. Any arguments go to it."""
    settings = Settings()
    embedded = EmbeddedServer(settings.home)
    given = url_options(settings.redis_url.get_secret_value() if settings.redis_url else embedded.start())
    program = shutil.which("redis-cli") or str(embedded.program("redis-cli"))
    flags = [part for option, flag in _CLI_FLAGS.items() if option in given for part in (flag, str(given[option]))]
    tls = ["--tls"] if given.get("connection_class") is SSLConnection else []
    # In the environment, where other users of the machine cannot see it.
    password = {"REDISCLI_AUTH": given["password"]} if "password" in given else {}
    os.execve(program, [program, *tls, *flags, *context.args], os.environ | password)


def _home() -> Path:
    """The setting `home`, as far as it can be read when other settings are wrong."""
    with suppress(InvalidInput):
        return Settings().home
    home = os.environ.get("REDISNAV_HOME")
    with suppress(InvalidInput):
        home = home or parse_toml(read_text(Path(os.environ.get("REDISNAV_CONFIG") or "redisnav.toml"))).get("home")
    return Path(home) if home and isinstance(home, str) else Settings.model_construct().home
