"""From a bearer token to a caller. Identity comes from nowhere else."""

import hashlib
from functools import cached_property
from typing import Any

import httpx
import jwt
from pydantic import SecretStr

from redisnav.errors import Unauthenticated, Unavailable
from redisnav.records import SCOPE_PREFIX, Caller
from redisnav.settings import Auth

_TIMEOUT_SECONDS = 5
_KEY_REFETCH_SECONDS = 1  # so that tokens with made-up key ids cannot flood the issuer
_CLOCK_SKEW_SECONDS = 5


class TokenVerifier:
    def __init__(self, auth: Auth) -> None:
        self._auth = auth
        # By digest, so that the time a lookup takes says nothing about a token.
        self._static = {
            _digest(entry.token.get_secret_value()): Caller(
                user=entry.user, groups=entry.groups, scopes=entry.scopes, email=entry.email, token=entry.token
            )
            for entry in auth.tokens
        }

    def static_caller(self, token: str) -> Caller | None:
        return self._static.get(_digest(token))

    def verify_jwt(self, token: str) -> Caller:
        """May wait for the issuer's keys."""
        auth = self._auth
        if not auth.issuer:
            raise Unauthenticated("The bearer token is not valid.")
        try:
            claims = jwt.decode(
                token,
                self._keys.get_signing_key_from_jwt(token).key,
                algorithms=auth.algorithms,
                issuer=auth.issuer,
                audience=auth.audience,
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "iss", "aud"]},
            )
        except (jwt.PyJWKClientConnectionError, jwt.PyJWKSetError, OSError) as error:
            raise Unavailable(f"The keys of {auth.issuer} cannot be fetched ({type(error).__name__}).") from None
        except (jwt.PyJWTError, TypeError, ValueError) as error:  # their messages may quote the token
            raise Unauthenticated(f"The bearer token is not valid ({type(error).__name__}).") from None
        user = _claim(claims, auth.user_claim)
        if not user or not isinstance(user, str):
            raise Unauthenticated(f"The bearer token has no {auth.user_claim} claim.")
        granted = " ".join(_strings(claims.get("scope")) + _strings(claims.get("scp"))).split()
        return Caller(
            user=user,
            groups=_strings(_claim(claims, auth.groups_claim)),
            scopes=(*(scope for scope in granted if scope.startswith(SCOPE_PREFIX)), *auth.default_scopes),
            email=next(iter(_strings(claims.get("email"))), None) if claims.get("email_verified") is True else None,
            token=SecretStr(token),
        )

    @cached_property
    def _keys(self) -> jwt.PyJWKClient:
        url = self._auth.jwks_url or _discover_keys(self._auth.issuer or "")
        return jwt.PyJWKClient(url, timeout=_TIMEOUT_SECONDS, cooldown_duration=_KEY_REFETCH_SECONDS)


def _discover_keys(issuer: str) -> str:
    try:
        reply = httpx.get(f"{issuer.rstrip('/')}/.well-known/openid-configuration", timeout=_TIMEOUT_SECONDS)
        return str(reply.raise_for_status().json()["jwks_uri"])
    except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
        raise Unavailable(f"{issuer} gave no OpenID configuration ({type(error).__name__}).") from None


def _claim(claims: dict[str, Any], name: str) -> Any:
    """A name that is not a claim itself is a path, such as realm_access.roles."""
    outer, _, inner = name.partition(".")
    if name in claims or not isinstance(claims.get(outer), dict):
        return claims.get(name)
    return _claim(claims[outer], inner)


def _strings(value: Any) -> tuple[str, ...]:
    return tuple(item for item in (value if isinstance(value, list) else [value]) if item and isinstance(item, str))


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()
