"""A company's access gateway, which denies all that it was not told to allow.

with AccessGateway().running() as gateway:
    gateway.allow("handbook:pay", users=["analyst"], groups=["finance"])
    settings = Settings(gateway=gateway.settings(), sources={"handbook": {"checker": "gateway"}})
    gateway.revoke("handbook:pay", "analyst")
    gateway.fail(500)   # or stall(seconds); recover() ends both
"""

from redisnav.config.settings import Gateway
from standins.atlassian_site import Audience, StandIn, require

TOKEN = "secret-of-the-gateway"


class AccessGateway(StandIn):
    def __init__(self):
        super().__init__()
        self.readers = {}
        self.unknown = set()
        """The pages on which it gives no verdict."""

    def settings(self, **overrides):
        return Gateway(**{"url": f"{self.url}/check", "token": TOKEN} | overrides)

    def allow(self, page_id, *, users=(), groups=()):
        self.readers[page_id] = Audience(set(users), set(groups))

    def revoke(self, page_id, user_or_group):
        self.readers[page_id].remove(user_or_group)

    def routes(self):
        return {"POST /check": self._check}

    def _check(self, exchange):
        require(exchange.headers.get("authorization") == f"Bearer {TOKEN}", 401)
        asked = exchange.body
        return {"allowed": {page: self._admits(asked, page) for page in asked["page_ids"] if page not in self.unknown}}

    def _admits(self, asked, page):
        readers = self.readers.get(page, Audience(set(), set()))
        return asked["user"] in readers.users or not readers.groups.isdisjoint(asked["groups"])
