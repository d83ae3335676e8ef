"""From a bearer token to a caller. Identity comes from nowhere else."""

import hashlib
from functools import cached_property
from typing import Any

import jwt
from pydantic import SecretStr

from redisnav.access.signed_in import SignedIn
from redisnav.config.settings import Auth
from redisnav.errors import Unauthenticated
from redisnav.records import SCOPE_PREFIX, Caller

from .issuer_keys import IssuerKeys

_CLOCK_SKEW_SECONDS = 5
# In our own words, because PyJWT's messages may quote the token.
_FAULTS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "it has expired",
    jwt.InvalidAudienceError: "its audience is not in auth.audience",
    jwt.InvalidIssuerError: "its issuer is not auth.issuer",
    jwt.InvalidAlgorithmError: "its algorithm is not in auth.algorithms",
    jwt.MissingRequiredClaimError: "it lacks exp, iss or aud",
    jwt.InvalidSignatureError: "its signature is wrong, as it is on a token for another API than auth.audience",
    jwt.PyJWKClientError: "it was signed with no key of auth.issuer",
    jwt.DecodeError: "it is neither a JWT nor in auth.tokens",
}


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

    def verify_jwt(self, token: str) -> SignedIn:
        """May wait for the issuer's keys."""
        auth = self._auth
        if not auth.issuer:
            raise Unauthenticated("The bearer token is not valid: it is not in auth.tokens.")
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
        except (jwt.PyJWTError, TypeError, ValueError) as error:
            fault = _FAULTS.get(type(error), type(error).__name__)
            raise Unauthenticated(f"The bearer token is not valid: {fault}.") from None
        return _caller_from(claims, auth, SecretStr(token))

    @cached_property
    def _keys(self) -> IssuerKeys:
        return IssuerKeys(self._auth)


def _caller_from(claims: dict[str, Any], auth: Auth, token: SecretStr) -> SignedIn:
    user = _claim(claims, auth.user_claim)
    if not user or not isinstance(user, str):
        raise Unauthenticated(f"The bearer token has no {auth.user_claim} claim, which auth.user_claim names.")
    granted = " ".join(scope for name in auth.scopes_claim for scope in _strings(_claim(claims, name))).split()
    is_email_verified = str(_claim(claims, auth.email_verified_claim)).lower() in ("true", "1")
    return SignedIn(
        user=user,
        groups=_strings(_claim(claims, auth.groups_claim)),
        groups_left_out=bool(
            _claim(claims, f"_claim_names.{auth.groups_claim}") or claims.get(f"has{auth.groups_claim}")
        ),
        scopes=(*(scope for scope in granted if scope.startswith(SCOPE_PREFIX)), *auth.default_scopes),
        email=next(iter(_strings(claims.get("email"))), None) if is_email_verified else None,
        token=token,
    )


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
