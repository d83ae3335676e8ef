"""A Confluence site. `standins.atlassian` shows its use."""

import itertools
import re
from dataclasses import dataclass, replace
from urllib.parse import quote_plus, urlencode

from redisnav.config.settings import ConfluenceSite
from standins.atlassian_site import SERVICE, Audience, Site, require

LICENSED = "confluence-users"


@dataclass
class Content:
    id: str
    space: str
    title: str
    storage: str
    parent: str | None
    labels: tuple
    version: int = 1
    restriction: Audience | None = None


class Confluence(Site):
    def __init__(self, deployment="cloud"):
        super().__init__(deployment)
        self.spaces = {}
        self.pages = {}
        self._ids = itertools.count(1001)

    def settings(self, **overrides):
        return ConfluenceSite(**self._credentials() | overrides)

    def add_user(self, name, groups=(), *, licensed=True, **traits):
        return super().add_user(name, [*groups, *([LICENSED] if licensed else [])], **traits)

    def add_space(self, key, *, users=(), groups=()):
        """With neither users nor groups, every licensed user may view it."""
        self.spaces[key] = Audience({SERVICE, *users}, set(groups if users or groups else [LICENSED]))

    def revoke(self, space, user_or_group):
        self.spaces[space].remove(user_or_group)

    def add_page(self, space, title, storage="", *, parent=None, labels=()):
        page = Content(str(next(self._ids)), space, title, storage, parent, tuple(labels))
        self.pages[page.id] = page
        return page.id

    def edit(self, page, **changes):
        """Change `title`, `storage`, `parent`, `space` or `labels`. Only the first two make a new version."""
        version = self.pages[page].version + bool(changes.keys() & {"title", "storage"})
        self.pages[page] = replace(self.pages[page], version=version, **changes)

    def delete(self, page):
        del self.pages[page]

    def restrict(self, page, *, users=(), groups=(), hide_from_service=False):
        self.pages[page].restriction = Audience({*users} | (set() if hide_from_service else {SERVICE}), set(groups))

    def unrestrict(self, page):
        self.pages[page].restriction = None

    def may_read(self, user, page):
        """Whether the user of this name may read the page: the truth that a checker must agree with."""
        return self._may_read(self.users.get(user), self.pages.get(page))

    def routes(self):
        root = "/wiki" if self.is_cloud else ""
        shared = {
            f"GET {root}/rest/api/user/current": self._current_user,
            f"GET {root}/rest/api/content/search": self._search,
        }
        if self.is_cloud:
            return shared | {
                "GET /wiki/api/v2/pages/{id}": self._cloud_page,
                "GET /wiki/api/v2/pages/{id}/labels": self._cloud_labels,
                "POST /wiki/rest/api/content/{id}/permission/check": self._check,
                "GET /rest/api/3/user/search": self._search_users,
            }
        return shared | {
            "GET /rest/api/content/{id}": lambda exchange, id: self._content(exchange, self._open(exchange, id)),
            "GET /rest/api/content/{id}/label": self._labels,
            "GET /rest/api/content/{id}/restriction/byOperation/read": self._restriction,
            "GET /rest/api/space/{key}/permissions": self._space_permissions,
            "GET /rest/api/permissions/{kind}/{name:path}": self._global_permissions,
            "GET /rest/api/user": self._user,
            "GET /rest/api/user/memberof": self._groups,
        }

    def _ancestors(self, page):
        parent = self.pages.get(page.parent)
        return [*self._ancestors(parent), parent] if parent else []

    def _may_read(self, user, page):
        if not user or not page or LICENSED not in user.groups or not self.spaces[page.space].admits(user):
            return False
        return all(each.restriction.admits(user) for each in (*self._ancestors(page), page) if each.restriction)

    def _open(self, exchange, id):
        require(self._may_read(exchange.user, self.pages.get(id)), 404)
        return self.pages[id]

    def _batch(self, exchange, rows, *, by_cursor=False):
        start = int(exchange.query.get("cursor" if by_cursor else "start", 0))
        wanted = int(exchange.query.get("limit", 25))
        limit = min(wanted, self.batch)
        results = rows[start : start + limit]
        # As Data Center does, the link to an offset skips the rows that were wanted but not given.
        following = {"cursor": start + limit} if by_cursor else {"start": start + (limit if self.is_cloud else wanted)}
        link = f"{exchange.path.removeprefix('/wiki')}?{urlencode(exchange.query | following)}"
        links = {"next": link} if start + limit < len(rows) else {}
        return {"results": results, "start": start, "limit": limit, "size": len(results), "_links": links}

    def _person(self, user):
        names = {"accountId": user.id} if self.is_cloud else {"username": user.name, "userKey": user.id}
        return {"type": "known", "displayName": user.display_name, **names}

    def _current_user(self, exchange):
        return self._person(exchange.user) if exchange.user else {"type": "anonymous", "displayName": "Anonymous"}

    def _search(self, exchange):
        key = require(re.fullmatch(r'space = "([^"]+)" and type = page order by created', exchange.query["cql"]), 400)[
            1
        ]
        pages = [page for page in self.pages.values() if page.space.lower() == key.lower()]
        batch = self._batch(exchange, [p for p in pages if self._may_read(exchange.user, p)], by_cursor=self.is_cloud)
        return batch | {"results": [self._content(exchange, page) for page in batch["results"]]}

    def _content(self, exchange, page):
        labels = _labels(page)[: self.batch]
        space = {"key": page.space, "name": page.space, "type": "global", "status": "current"}
        expansions = {
            "ancestors": [{"id": each.id, "type": "page", "status": "current"} for each in self._ancestors(page)],
            "space": space | {"_expandable": {}, "_links": {}},
            "version": {"number": page.version, "minorEdit": False, "when": "2026-01-01T00:00:00.000Z"},
            "metadata.labels": {"labels": {"results": labels, "start": 0, "limit": self.batch, "size": len(labels)}},
            "body.storage": {"storage": {"value": page.storage, "representation": "storage"}},
        }
        place = f"/spaces/{page.space}/pages/{page.id}" if self.is_cloud else f"/display/{page.space}"
        links = {"webui": f"{place}/{quote_plus(page.title)}"}
        content = {"id": page.id, "type": "page", "status": "current", "title": page.title, "_links": links}
        if "restrictions.read.restrictions.user" in _expand(exchange):
            users, groups = self._subjects(page.restriction or Audience(set(), set()))
            lists = {
                kind: {"results": rows, "start": 0, "limit": 200, "size": len(rows)}
                for kind, rows in {"user": users, "group": groups}.items()
            }
            read = {"operation": "read", "restrictions": lists, "_expandable": {}, "_links": {}}
            content["restrictions"] = {"read": read}
        return content | {name.split(".")[0]: expansions[name] for name in _expand(exchange) if name in expansions}

    def _labels(self, exchange, id):
        return self._batch(exchange, _labels(self._open(exchange, id)))

    def _cloud_labels(self, exchange, id):
        labels = [{key: label[key] for key in ("id", "name", "prefix")} for label in _labels(self._open(exchange, id))]
        batch = self._batch(exchange, labels, by_cursor=True)
        return {"results": batch["results"], "_links": {key: f"/wiki{link}" for key, link in batch["_links"].items()}}

    def _cloud_page(self, exchange, id):
        page = self._open(exchange, id)
        storage = {"storage": {"value": page.storage, "representation": "storage"}}
        body = storage if exchange.query.get("body-format") == "storage" else {}
        return {"id": id, "status": "current", "title": page.title, "version": {"number": page.version}, "body": body}

    def _check(self, exchange, id):
        require(exchange.user, 404)
        self._require_admin(exchange)
        require(exchange.body["operation"] == "read" and exchange.body["subject"]["type"] == "user", 400)
        user = require(self._by_id(exchange.body["subject"]["identifier"]), 404)
        return {"hasPermission": self._may_read(user, require(self.pages.get(id), 404)), "errors": []}

    def _subjects(self, audience):
        users = [self._person(self.users[name]) for name in sorted(audience.users) if name in self.users]
        return users, [{"type": "group", "name": name} for name in sorted(audience.groups)]

    def _restriction(self, exchange, id):
        users, groups = self._subjects(self._open(exchange, id).restriction or Audience(set(), set()))
        lists = {
            kind: self._batch(exchange, rows) | {"_links": {}}
            for kind, rows in {"user": users, "group": groups}.items()
            if f"restrictions.{kind}" in _expand(exchange)
        }
        return {"operation": "read", "restrictions": lists}

    def _space_permissions(self, exchange, key):
        self._require_admin(exchange, 500)
        users, groups = self._subjects(require(self.spaces.get(key), 404))
        viewers = [*({"type": "user", "userKey": user["userKey"]} for user in users), *groups]
        # A grant of something else, which must not be mistaken for the right to view.
        other = _grant("create", "comment", {"type": "group", "name": LICENSED})
        return [other, *(_grant("read", "space", viewer) for viewer in viewers)]

    def _global_permissions(self, exchange, kind, name):
        self._require_admin(exchange)
        is_licensed = (kind, name) == ("group", LICENSED)
        return [_grant("use", "application", {"type": "group", "name": name})] if is_licensed else []

    def _user(self, exchange):
        require(exchange.user, 401)
        user = require(self.users.get(exchange.query["username"].lower()), 404)
        status = {"status": "current" if user.active else "deactivated"} if "status" in _expand(exchange) else {}
        return self._person(user) | status

    def _groups(self, exchange):
        self._require_admin(exchange)
        user = require(self._by_id(exchange.query["key"]), 404)
        return self._batch(exchange, [{"type": "group", "name": name} for name in sorted(user.groups)])


def _expand(exchange):
    return exchange.query.get("expand", "").split(",")


def _labels(page):
    return [{"prefix": "global", "name": name, "label": name, "id": str(n)} for n, name in enumerate(page.labels)]


def _grant(operation, target, subject):
    return {"operation": {"operationKey": operation, "targetType": target}, "subject": subject}
