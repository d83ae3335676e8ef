"""Identity providers: a plain OpenID one, and one that is as strict as Microsoft Entra."""

import hashlib
import secrets
import time
from base64 import urlsafe_b64encode
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import RedirectResponse

from standins.serving import serve


class Issuer:
    """It sits behind a CDN that refuses the User-Agent of Python's HTTP libraries."""

    path = ""
    algorithm = "ES256"

    def __init__(self):
        self.keys = {"first": self.new_key()}
        self.is_down = False
        self.app = FastAPI()
        self.app.get(f"{self.path}/.well-known/openid-configuration")(self.configuration)
        self.app.get("/keys")(self._public_keys)

    @contextmanager
    def running(self):
        with serve(self.app) as self.origin:
            self.url = self.origin + self.path
            yield self

    def new_key(self):
        return ec.generate_private_key(ec.SECP256R1())

    def configuration(self):
        return {"issuer": self.url, "jwks_uri": f"{self.origin}/keys"}

    def usual_claims(self):
        return {"aud": "redisnav", "sub": "analyst", "scope": "openid redisnav:*"}

    def token(self, *, kid="first", key=None, algorithm=None, **changes):
        """A claim that is None is left out."""
        claims = {"iss": self.url, "exp": time.time() + 600, **self.usual_claims(), **changes}
        claims = {name: value for name, value in claims.items() if value is not None}
        key = None if algorithm == "none" else key or self.keys[kid]
        return jwt.encode(claims, key, algorithm or self.algorithm, {"kid": kid})

    def _public_keys(self, request: Request):
        if self.is_down or request.headers["user-agent"].lower().startswith("python-"):
            raise HTTPException(503 if self.is_down else 403)
        to_jwk = jwt.get_algorithm_by_name(self.algorithm).to_jwk
        return {"keys": [{**to_jwk(key.public_key(), as_dict=True), "kid": kid} for kid, key in self.keys.items()]}


class Entra(Issuer):
    """One tenant with one API, whose user consents to all. It registers no clients, and lists no PKCE methods."""

    path = "/tenant/v2.0"
    algorithm = "RS256"
    API_ID = "00000000-0000-4000-8000-00000000000a"
    CLIENT_ID = "00000000-0000-4000-8000-00000000000c"
    USER_ID = "00000000-0000-4000-8000-000000000001"
    STAFF = "00000000-0000-4000-8000-000000000002"

    def __init__(self):
        super().__init__()
        self.application_uri = ""
        self.defined_scopes = {"redisnav:search", "redisnav:read", "redisnav:*"}
        self.consents = []
        self._codes = {}
        self.app.get("/tenant/oauth2/v2.0/authorize")(self._authorize)
        self.app.post("/tenant/oauth2/v2.0/token")(self._redeem)

    def new_key(self):
        return rsa.generate_private_key(65537, 2048)

    def configuration(self):
        return super().configuration() | {
            "authorization_endpoint": f"{self.origin}/tenant/oauth2/v2.0/authorize",
            "token_endpoint": f"{self.origin}/tenant/oauth2/v2.0/token",
            "response_types_supported": ["code"],
            "scopes_supported": ["openid", "profile", "email", "offline_access"],
        }

    def usual_claims(self):
        person = {"sub": "differs-for-each-app", "oid": self.USER_ID, "email": "analyst@example.com"}
        return {"aud": self.API_ID, **person, "groups": [self.STAFF], "scp": "redisnav:*", "ver": "2.0"}

    def _authorize(self, request: Request):
        asked = request.query_params
        scopes = set(asked["scope"].split()) - set(self.configuration()["scopes_supported"])
        names = sorted(scope.rpartition("/")[2] for scope in scopes)
        if asked["client_id"] != self.CLIENT_ID:
            raise HTTPException(400, "AADSTS700016: no such application")
        if {scope.rpartition("/")[0] for scope in scopes} != {asked["resource"]} & {self.application_uri}:
            raise HTTPException(400, "AADSTS9010010: the resource does not match the scopes")
        if not self.defined_scopes.issuperset(names):
            raise HTTPException(400, "AADSTS650053: no such scope")
        self.consents.append(names)
        self._codes[code := secrets.token_hex()] = (asked["code_challenge"], names)
        return RedirectResponse(f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}")

    async def _redeem(self, request: Request):
        form = dict(parse_qsl((await request.body()).decode()))
        challenge, names = self._codes.pop(form["code"])
        if urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=") != challenge:
            raise HTTPException(400, "AADSTS501481: the verifier does not match")
        granted = " ".join(f"{self.application_uri}/{name}" for name in names)
        token = self.token(scp=" ".join(names))
        return {"access_token": token, "token_type": "Bearer", "expires_in": 600, "scope": granted}
