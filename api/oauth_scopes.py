"""Telling an OAuth client which scopes to ask the identity provider for."""

from collections.abc import Sequence

from starlette.requests import Request

from redisnav.access.signed_in import SignedIn
from redisnav.config.settings import Auth, Settings
from redisnav.records import SCOPE_PREFIX, Caller

RESOURCE_METADATA = "/.well-known/oauth-protected-resource/mcp"


def sign_in_scopes(auth: Auth) -> Sequence[str]:
    """Unless the settings name them: every tool, if a token does not get that anyway."""
    if auth.scopes is not None:
        return auth.scopes
    return [] if Caller(scopes=auth.default_scopes).may_use("*") else [f"{SCOPE_PREFIX}*"]


def upgrade_for(tool_scope: str, caller: Caller, auth: Auth) -> list[str]:
    """What a caller should ask for in order to use a tool. Empty if there is no need, or no such scope."""
    if not isinstance(caller, SignedIn) or caller.may_use(tool_scope):
        return []
    usual = sign_in_scopes(auth)
    allowing = [scope for scope in (*usual, *auth.upgrade_scopes) if _holder_of([scope]).may_use(tool_scope)]
    return list(dict.fromkeys([*usual, allowing[0]])) if allowing else []


def after_upgrades(caller: Caller, auth: Auth) -> Caller:
    """The caller with every scope that can be asked for later. Only to list tools, since an agent tries no other."""
    if not isinstance(caller, SignedIn):
        return caller
    return _holder_of([*(caller.scopes or ()), *auth.upgrade_scopes])


def challenge(request: Request, settings: Settings, scopes: Sequence[str], error: str = "") -> dict[str, str]:
    """The WWW-Authenticate header of a 401 or 403."""
    metadata = public_url(request, settings) + RESOURCE_METADATA
    fields = {"resource_metadata": metadata, "scope": " ".join(scopes), "error": error}
    return {"WWW-Authenticate": "Bearer " + ", ".join(f'{name}="{value}"' for name, value in fields.items() if value)}


def public_url(request: Request, settings: Settings) -> str:
    return (settings.server.public_url or str(request.base_url)).rstrip("/")


def _holder_of(scopes: Sequence[str]) -> Caller:
    """Entra is asked for `APPLICATION-URI/redisnav:search`, and its token then says `redisnav:search`."""
    names = (scope.rpartition("/")[2] for scope in scopes)
    return Caller(scopes=tuple(name for name in names if name.startswith(SCOPE_PREFIX)))
