"""What the stand-ins share: routing, faults on demand, and an Atlassian site's users and tokens."""

import asyncio
import json
import math
from base64 import b64encode
from contextlib import contextmanager
from dataclasses import dataclass, field

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import compile_path

from redisnav.records import Caller
from standins.serving import serve

SERVICE = "service"
SERVICE_TOKEN = "secret-of-the-service-account"


@dataclass
class Exchange:
    method: str
    path: str
    query: dict
    headers: dict
    body: dict | None
    user: "User | None" = None
    route: str = ""
    reply: object = None


@dataclass
class Fault:
    path: str
    status: int | None = None
    seconds: float = 0
    times: float = math.inf
    headers: dict = field(default_factory=dict)
    body: object = None


class StandIn:
    """An ASGI app. `routes()` maps "METHOD /path/{name}" to a function of the exchange and those names."""

    url = ""

    def __init__(self):
        self.requests = []
        self.most_at_once = 0
        self._at_once = 0
        self._faults = []

    @contextmanager
    def running(self):
        with serve(self) as self.url:
            yield self

    def fail(self, status=500, path="", *, times=math.inf, headers=None, body=None):
        """Answer with `status` to requests whose path holds `path`."""
        self._faults.append(Fault(path, status, times=times, headers=headers or {}, body=body))

    def stall(self, seconds, path=""):
        self._faults.append(Fault(path, seconds=seconds))

    def recover(self):
        self._faults.clear()

    def asked(self, path):
        return [exchange for exchange in self.requests if path in exchange.path]

    def sign_in(self, exchange):
        """Set `exchange.user`, and return the headers for the reply."""
        return {}

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        request = Request(scope, receive)
        body = json.loads(await request.body() or "null")
        exchange = Exchange(request.method, scope["path"], dict(request.query_params), dict(request.headers), body)
        self.requests.append(exchange)
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        response = await self._misbehave(exchange) or self._answer(exchange)
        self._at_once -= 1
        await response(scope, receive, send)

    async def _misbehave(self, exchange):
        for fault in list(self._faults):
            if fault.path in exchange.path and fault.times > 0:
                fault.times -= 1
                await asyncio.sleep(fault.seconds)
                if fault.status:
                    return JSONResponse(fault.body, fault.status, fault.headers)
        return None

    def _answer(self, exchange):
        headers = self.sign_in(exchange)
        try:
            for route, handle in self.routes().items():
                method, template = route.split()
                if method == exchange.method and (match := compile_path(template)[0].match(exchange.path)):
                    exchange.reply, exchange.route = handle(exchange, **match.groupdict()), template
                    return JSONResponse(exchange.reply, headers=headers)
            raise HTTPException(404)
        except HTTPException as error:
            return JSONResponse({"statusCode": error.status_code, "message": error.detail}, error.status_code, headers)


def require(condition, status):
    if not condition:
        raise HTTPException(status)
    return condition


@dataclass
class User:
    name: str
    groups: set
    email: str
    display_name: str
    active: bool = True
    shows_email: bool = True
    is_admin: bool = False
    token_is_for: str = ""
    """The one app in which a token with scopes works."""

    @property
    def id(self):
        """The account id on Cloud, the user key on Data Center."""
        return f"id-{self.name}"

    @property
    def token(self):
        return SERVICE_TOKEN if self.name == SERVICE else f"secret-of-{self.name}"


@dataclass
class Audience:
    users: set
    groups: set

    def admits(self, user):
        return bool(user) and user.active and (user.name in self.users or not self.groups.isdisjoint(user.groups))

    def remove(self, name):
        self.users.discard(name)
        self.groups.discard(name)


class Site(StandIn):
    def __init__(self, deployment="cloud"):
        super().__init__()
        self.deployment = deployment
        self.is_cloud = deployment == "cloud"
        self.batch = 50
        """The most rows in one reply."""
        self.users = {}
        self._expired = None
        self.add_user(SERVICE, is_admin=True)

    def add_user(self, name, groups=(), *, email=None, display_name=None, **traits):
        self.users[name] = User(name, set(groups), email or f"{name}@example.com", display_name or name, **traits)
        return Caller(user=name, email=self.users[name].email)

    def expire_token(self, *, flagged=True):
        """Treat every request as anonymous. Only if `flagged` does a header say so."""
        self._expired = {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"} if flagged else {}

    def recover(self):
        super().recover()
        self._expired = None

    def sign_in(self, exchange):
        for user in self.users.values() if self._expired is None else ():
            basic = f"Basic {b64encode(f'{user.email}:{user.token}'.encode()).decode()}"
            if exchange.headers.get("authorization") in (f"Bearer {user.token}", self.is_cloud and basic):
                exchange.user = user
                return {"Set-Cookie": f"JSESSIONID={user.name}; Path=/"}
        return {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"} if self._expired is None else self._expired

    def _credentials(self):
        email = self.users[SERVICE].email if self.is_cloud else None
        return {"url": self.url, "deployment": self.deployment, "token": SERVICE_TOKEN, "email": email}

    def _by_id(self, identifier):
        return next((user for user in self.users.values() if user.id == identifier), None)

    def _require_admin(self, exchange, status=403):
        require(exchange.user, 401)
        require(exchange.user.is_admin, status)

    def _search_users(self, exchange):
        require(not exchange.user or exchange.user.token_is_for in ("", "jira"), 401)
        prefix = exchange.query["query"].lower()
        return [
            {"accountId": user.id, "accountType": "atlassian", "active": True, "displayName": user.display_name}
            | ({"emailAddress": user.email} if user.shows_email else {})
            for user in (self.users.values() if exchange.user else ())
            if user.active and (user.email.lower().startswith(prefix) or user.display_name.lower().startswith(prefix))
        ]
