"""Sources that are the owner's alone, and rules that hold before any sync has stored them."""

from contextlib import contextmanager, suppress

import httpx2
import pytest

from redisnav import Caller, NotFound, RedisnavError, SourceSpec
from redisnav.ingest.ingester import SyncOptions
from redisnav.listing import Entry, Listing
from redisnav.records import OWNER
from redisnav_api.app import create_app
from standins.serving import serve
from support import page, page_ids, write_files

FILES = {
    "plans/merger.md": "# Merger\n\nThe code word is walrus. See [leave](../leave.md).\n",
    "plans/budget.md": "# Budget\n\nThe code word is narwhal.\n",
    "leave.md": "# Leave\n\nThe code word is dugong. See [the merger](plans/merger.md).\n",
}
ALL = {"own:leave", "own:plans/budget", "own:plans/merger"}
GUEST, STAFF = Caller(user="guest"), Caller(groups=["staff"])


def readable(docs, caller):
    """The pages that the caller can read, which must be those that a search finds."""
    read = set()
    for page_id in ALL:
        with suppress(NotFound):
            read.add(docs.read(page_id, caller=caller).page_id)
    assert set(page_ids(docs.search("code word", limit=5, caller=caller))) == read
    return read


def index(docs, folder, **fields):
    return docs.core.ingester.sync(SourceSpec(origin=str(folder), name="own", **fields), SyncOptions(embed=False))


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "docs", FILES)


def test_a_source_that_is_the_owners_is_absent_for_everyone_else(docs, folder):
    index(docs, folder, owner_only=True)
    assert readable(docs, OWNER) == ALL
    assert readable(docs, GUEST) == readable(docs, Caller()) == set()
    assert docs.read("own:leave").title == "Leave"
    assert "Merger" not in str(docs.openai_tools(caller=GUEST))


def test_stored_pages_are_closed_even_if_their_origin_is_gone(docs, folder):
    index(docs, folder)
    assert readable(docs, GUEST) == ALL
    folder.rename(folder.with_name("gone"))
    with pytest.raises(RedisnavError):
        index(docs, folder, owner_only=True)
    assert readable(docs, GUEST) == set()


def test_what_a_listing_has_closed_no_later_listing_opens(docs, folder, monkeypatch):
    class Site:
        def __init__(self, owner_only):
            self.owner_only = owner_only

        def list_pages(self):
            entry = Entry("leave", "leave", lambda: page("leave", "The code word is dugong."))
            return Listing([entry], owner_only=self.owner_only)

    for owner_only, for_guest in ((False, {"own:leave"}), (True, set()), (False, set())):
        opened = contextmanager(lambda *_, owner_only=owner_only: iter([Site(owner_only)]))
        monkeypatch.setattr("redisnav.ingest.ingester.open_source", opened)
        index(docs, folder)
        assert (readable(docs, GUEST), readable(docs, OWNER)) == (for_guest, {"own:leave"})


@pytest.mark.parametrize(
    ("rule", "guest", "staff", "owner"),
    [
        ({"path": "**", "source": "own"}, ALL, ALL, ALL),
        ({"path": "leave", "source": "own"}, {"own:leave"}, {"own:leave"}, ALL),
        ({"path": "plans/**", "source": "own", "groups": ["staff"]}, set(), ALL - {"own:leave"}, {"own:leave"}),
        ({"path": "plans/**", "groups": ["staff"]}, set(), set(), {"own:leave"}),
    ],
)
def test_only_a_rule_that_names_the_source_opens_it(open_docs, folder, rule, guest, staff, owner):
    index(open_docs(), folder, owner_only=True)
    docs = open_docs(rules=[rule])
    for _ in ("before a sync", "after it"):
        assert [readable(docs, caller) for caller in (GUEST, STAFF, OWNER)] == [guest, staff, owner]
        index(docs, folder, owner_only=True)
    assert readable(open_docs(), GUEST) == set()


def test_a_new_rule_closes_its_pages_with_no_sync_and_no_write(open_docs, folder):
    index(plain := open_docs(), folder)
    revision = plain.core.database.catalog().revision
    docs = open_docs(rules=[{"path": "plans/**", "groups": ["staff"]}])
    assert (readable(docs, OWNER), readable(docs, STAFF)) == ({"own:leave"}, ALL)
    assert "Merger" not in str(docs.openai_tools())
    assert "merger" not in docs.search("walrus", path="own:plan").as_text()
    assert plain.core.database.catalog().revision == revision
    index(plain, write_files(folder, {"plans/late.md": "# Late\n\nThe code word is manatee.\n"}))
    assert readable(docs, OWNER) == {"own:leave"}


@pytest.mark.parametrize(
    ("on_loopback", "settings", "headers", "status"),
    [
        (True, {}, {}, 200),
        (False, {}, {}, 404),
        (True, {}, {"X-Forwarded-For": "203.0.113.7"}, 404),
        (True, {"server": {"allowed_hosts": ["docs.example.com"]}}, {}, 404),
        (True, {"auth": {"tokens": [{"token": "g" * 16, "user": "g"}]}}, {"Authorization": "Bearer " + "g" * 16}, 404),
    ],
)
def test_over_http_only_the_caller_of_a_private_server_is_the_owner(
    open_docs, folder, on_loopback, settings, headers, status
):
    index(docs := open_docs(**settings), folder, owner_only=True)
    with serve(create_app(docs, on_loopback=on_loopback)) as url:
        assert httpx2.post(f"{url}/tools/read", json={"id": "own:leave"}, headers=headers).status_code == status
