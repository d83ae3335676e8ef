"""Starting the server."""

import ipaddress
import os
import socket
import sys
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn

from redisnav import Navigator
from redisnav.config.children import safe_import_path
from redisnav.errors import InvalidInput, Unavailable

from .long_calls import DRAIN_SECONDS

_LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"request_id": {"()": f"{__package__}.monitoring.RequestIdFilter"}},
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s [%(request_id)s] %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line", "filters": ["request_id"]}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"redisnav": {"level": "INFO"}, "uvicorn.error": {"level": "INFO"}},
}


def serve(host: str, port: int, workers: int, allow_anonymous: bool) -> None:
    if allow_anonymous:
        os.environ["REDISNAV_SERVER__ALLOW_ANONYMOUS"] = "true"  # workers read their settings themselves
    with Navigator() as docs:
        if not (_is_loopback(host) or docs.settings.auth.is_configured or docs.settings.server.allow_anonymous):
            raise InvalidInput(
                f"On {host}, others can reach this server. Configure tokens under [auth], or pass --allow-anonymous."
            )
        _check_port(host, port)
        with suppress(Unavailable):  # each worker reports it, and serves once Redis is there
            for warning in (*docs.status().warnings, *docs.core.registry.unknown_names()):
                print(f"Warning: {warning}", file=sys.stderr)
    with safe_import_path(), TemporaryDirectory(prefix="redisnav-metrics-") as shared_metrics:
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared_metrics
        uvicorn.run(
            f"{__package__}.app:{'create_loopback_app' if _is_loopback(host) else 'create_app'}",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            log_config=_LOGGING,
            access_log=False,
            timeout_graceful_shutdown=DRAIN_SECONDS,
            timeout_worker_healthcheck=60,
        )


def _check_port(host: str, port: int) -> None:
    """Before the models load, and in one line."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InvalidInput(f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port.") from None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
