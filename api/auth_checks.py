"""What `redisnav doctor` finds out about the identity provider, and about one token."""

from contextlib import suppress

import jwt

from redisnav.access.signed_in import GROUPS_LEFT_OUT, SignedIn
from redisnav.atlassian.findings import Finding, examine
from redisnav.config.settings import Auth
from redisnav.errors import RedisnavError, Unavailable
from redisnav.records import SCOPE_PREFIX, Caller

from .issuer_keys import IssuerKeys, openid_configuration
from .tokens import TokenVerifier


def diagnose_issuer(auth: Auth) -> list[Finding]:
    return examine([("Issuer", lambda: _try_keys(auth))])


def diagnose_token(auth: Auth, token: str) -> tuple[Caller | None, list[Finding]]:
    """The caller that the server would take the token's holder for, if it verifies, and the findings."""
    verifier = TokenVerifier(auth)
    try:
        caller = verifier.static_caller(token) or verifier.verify_jwt(token)
    except RedisnavError as error:
        return None, [Finding(check="Token", ok=False, detail=f"{error} {_contents(token)}".rstrip())]
    read = {
        "User": caller.user,
        "groups": ", ".join(caller.groups),
        "scopes": "all" if caller.scopes is None else ", ".join(caller.scopes),
        "verified email": caller.email,
    }
    summary = "; ".join(f"{name}: {value or 'none'}" for name, value in read.items())
    findings = [Finding(check="Token", ok=True, detail=f"{summary}.")]
    if isinstance(caller, SignedIn) and caller.groups_left_out:
        findings.append(Finding(check="Token groups", ok=False, detail=GROUPS_LEFT_OUT))
    elif isinstance(caller, SignedIn) and not caller.groups:
        detail = f"The claim {auth.groups_claim} has no groups. If it should, check auth.groups_claim."
        findings.append(Finding(check="Token groups", ok=True, warning=True, detail=f"{detail} {_contents(token)}"))
    if caller.scopes == ():
        detail = (
            f"It has no {SCOPE_PREFIX} scope, so it allows no tool. Check auth.scopes_claim or auth.default_scopes."
        )
        findings.append(Finding(check="Token scopes", ok=False, detail=detail))
    return caller, findings


def _try_keys(auth: Auth) -> str:
    if not auth.jwks_url and (published := openid_configuration(auth.issuer or "")["issuer"]) != auth.issuer:
        raise Unavailable(f"The provider calls itself {published}, and so will its tokens. Set auth.issuer to that.")
    keys = IssuerKeys(auth)
    try:
        return f"Signing keys at {keys.uri}: {len(keys.get_signing_keys())}."
    except jwt.PyJWTError:
        raise Unavailable(f"{keys.uri} has no signing key with an id. Check auth.jwks_url.") from None


def _contents(token: str) -> str:
    """What a token says of itself, verified or not, to compare with the settings."""
    with suppress(jwt.PyJWTError, ValueError):
        claims = jwt.decode(token, options={"verify_signature": False})
        return f"Its iss is {claims.get('iss')}, its aud is {claims.get('aud')}, and it has: {', '.join(claims)}."
    return ""
