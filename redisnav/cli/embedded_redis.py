"""Commands for the Redis itself: `stop` and `cli`."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from redis import SSLConnection
from typer import Context, Typer

from redisnav.cli.output import show
from redisnav.config.file import find_config
from redisnav.config.settings import Settings
from redisnav.errors import InvalidInput
from redisnav.store.connection import url_options
from redisnav.store.embedded import EmbeddedServer

commands = Typer()

_FOLLOW_REDIRECTS = "-c"  # for a cluster; a single server sends none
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
    os.execve(program, [program, _FOLLOW_REDIRECTS, *tls, *flags, *context.args], os.environ | password)


def _home() -> Path:
    """The setting `home`, as far as it can be read when other settings are wrong."""
    with suppress(InvalidInput):
        return Settings().home
    home = os.environ.get("REDISNAV_HOME")
    with suppress(InvalidInput):
        home = home or find_config().values.get("home")
    return Path(home) if home and isinstance(home, str) else Settings.model_construct().home
