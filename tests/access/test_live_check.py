import pytest

from redisnav import Caller, NotFound, Unavailable
from redisnav.access.gateway import GatewayChecker
from standins.atlassian import Confluence
from standins.gateway import AccessGateway
from support import environment, page, page_ids, run_cli, write_files

ANALYST = Caller(user="analyst")
QUESTION = "how does failover work?"


@pytest.fixture
def gateway():
    with AccessGateway().running() as standin:
        yield standin


@pytest.fixture
def guarded(open_docs, gateway):
    """Opens a source whose pages match QUESTION less and less, of which the analyst may read the last `open_pages`."""

    def open_(closed_pages, open_pages, show_denied=False, **live_check):
        source = {"checker": "gateway", "show_denied": show_denied}
        docs = open_docs(gateway=gateway.settings(), sources={"kb": source}, live_check=live_check)
        closed = [page(f"closed{n}", "How failover works.", title="Failover") for n in range(closed_pages)]
        docs.put_pages(
            [*closed, *(page(f"open{n}", "Notes that mention failover.") for n in range(open_pages))], name="kb"
        )
        for number in range(open_pages):
            gateway.allow(f"kb:open{number}", users=["analyst"])
        return docs

    return open_


@pytest.fixture
def asked(monkeypatch):
    """The page ids of each live check."""
    rounds, check = [], GatewayChecker.check
    monkeypatch.setattr(
        GatewayChecker, "check", lambda self, who, pages: rounds.append(pages) or check(self, who, pages)
    )
    return rounds


@pytest.mark.parametrize("tool", ["search", "find_pages", "search_chunks"])
@pytest.mark.parametrize(("closed", "rounds"), [(8, 1), (70, 3)])
def test_the_full_number_of_open_results_comes_back(guarded, asked, tool, closed, rounds):
    reply = guarded(closed, 12).call(tool, {"query": QUESTION, "limit": 5}, caller=ANALYST)
    assert [page_id[:7] for page_id in page_ids(reply)] == ["kb:open"] * 5
    assert (reply.notices, reply.denied_results) == ({}, [])
    checked = [page_id for one in asked for page_id in one]
    assert (len(asked), len(asked[0]), len(checked)) == (rounds, 15, len(set(checked)))
    assert all("closed" in page_id for page_id in asked[0][:8])


def test_the_reply_says_when_it_ran_out_of_rounds(guarded, asked):
    reply = guarded(40, 5, rounds=2, max_candidates=12).search(QUESTION, caller=ANALYST)
    assert (reply.results, list(reply.notices), [len(one) for one in asked]) == ([], ["out_of_rounds"], [12, 12])


@pytest.mark.parametrize("fault", [lambda gateway: gateway.fail(500), lambda gateway: gateway.stall(2)])
def test_a_failed_check_denies_and_says_so(guarded, gateway, fault):
    docs = guarded(0, 3, timeout=0.3)
    docs.put_pages([page("public", "Failover in public.")])
    fault(gateway)
    reply = docs.search(QUESTION, caller=ANALYST)
    assert (page_ids(reply), list(reply.notices)) == (["public"], ["could_not_check"])
    with pytest.raises(Unavailable, match="could not be checked"):
        docs.read("kb:open0", caller=ANALYST)


def test_a_checker_that_is_not_configured_denies(guarded, open_docs):
    guarded(0, 3)
    reply = open_docs(sources={"kb": {"checker": "gateway"}}).search(QUESTION, caller=ANALYST)
    assert (reply.results, list(reply.notices)) == ([], ["could_not_check"])


def test_refused_pages_are_named_if_the_source_opts_in(guarded):
    reply = guarded(2, 3, show_denied=True).search(QUESTION, caller=ANALYST)
    assert {denied.page_id for denied in reply.denied_results} == {"kb:closed0", "kb:closed1"}


def test_a_listing_offers_more_only_if_more_is_open(guarded, open_docs, gateway):
    guarded(3, 2)
    docs = open_docs(gateway=gateway.settings(), tools=["filter_pages"])
    assert docs.call("filter_pages", {"path": "closed0", "limit": 1}, caller=ANALYST).next_offset is None
    first = docs.call("filter_pages", {"limit": 1}, caller=ANALYST)
    second = docs.call("filter_pages", {"limit": 1, "offset": first.next_offset}, caller=ANALYST)
    assert (sorted(page_ids(first) + page_ids(second)), second.next_offset) == (["kb:open0", "kb:open1"], None)


def test_a_refused_page_leads_nowhere(guarded, gateway):
    docs = guarded(0, 1)
    docs.put_pages([page("closed", "Failover: see [notes](open0).", links={"open0": "open0"})], name="kb")
    [hit] = docs.search(QUESTION, caller=ANALYST, explain=True).results
    assert (hit.via, "passage_links" in hit.signals, "guide_links" in hit.signals) == ([], False, False)


@pytest.mark.parametrize("deployment", ["cloud", "datacenter"])
def test_confluence_from_sync_to_revocation(open_docs, deployment):
    with Confluence(deployment).running() as wiki:
        analyst = wiki.add_user("analyst", groups=["staff"])
        wiki.add_space("ENG", groups=["staff"])
        wiki.add_space("HR", groups=["hr"])
        parent = wiki.add_page("ENG", "Runbooks", "<p>Start here.</p>")
        child = wiki.add_page("ENG", "Failover", "<p>Promote the replica.</p>", parent=parent)
        other = wiki.add_page("ENG", "Lunch", "<p>Noon.</p>")
        pay = wiki.add_page("HR", "Pay", "<p>Failover bonus.</p>")
        docs = open_docs(confluence=wiki.settings())
        assert docs.ingest("confluence:ENG", name="wiki").ok and docs.ingest("confluence:HR", name="hr").ok

        def found(caller=analyst, **filters):
            return {
                page_id.partition(":")[2]
                for page_id in page_ids(docs.search(QUESTION, caller=caller, limit=5, **filters))
            }

        assert found() == found(path="ENG") == {parent, child, other}
        assert found(path=parent) == {parent, child}
        assert found(Caller()) == found(path="HR") == set()
        with pytest.raises(NotFound):
            docs.read(f"hr:{pay}", caller=analyst)

        wiki.restrict(parent, groups=["oncall"])
        assert found() == {other}
        with pytest.raises(NotFound):
            docs.read(f"wiki:{child}", caller=analyst)

        wiki.edit(other, storage="<p>One o'clock.</p>")
        wiki.delete(child)
        [report] = docs.sync("wiki")
        assert (report.changed, report.removed) == ([f"wiki:{parent}", f"wiki:{other}"], [f"wiki:{child}"])
        assert docs.sync("wiki")[0].unchanged == 2

        assert open_docs().search(QUESTION, caller=analyst).results == []
        public = open_docs(confluence=wiki.settings(public_spaces=["HR"]))
        assert page_ids(public.search(QUESTION)) == [f"hr:{pay}"]

        wiki.restrict(pay, users=["analyst"])
        below = wiki.add_page("HR", "Bonuses", "<p>They are secret.</p>", parent=pay)
        beside = wiki.add_page("HR", "Holidays", "<p>They are open to all.</p>")
        assert len(public.sync("hr")[0].added) == 2
        assert page_ids(public.find_pages("pay, bonuses and holidays", source="hr")) == [f"hr:{beside}"]
        with pytest.raises(NotFound):
            public.read(f"hr:{below}")


def test_doctor_verifies_the_credentials_and_one_users_rights(docs, tmp_path):
    with Confluence("cloud").running() as wiki:
        analyst = wiki.add_user("analyst", groups=["staff"])
        wiki.add_space("ENG", groups=["staff"])
        content_id = wiki.add_page("ENG", "Runbooks")
        site, token = wiki.settings(), wiki.settings().token.get_secret_value()
        write_files(
            tmp_path, {"c.toml": f'[confluence]\nurl = "{site.url}"\nemail = "{site.email}"\ntoken = "{token}"'}
        )
        env = environment(docs, REDISNAV_CONFIG=str(tmp_path / "c.toml"))
        arguments = ("doctor", "--user", analyst.user, "--email", analyst.email, "--page", content_id)
        assert run_cli(env, *arguments).returncode == 0
        wiki.expire_token()
        expired = run_cli(env, *arguments)
        assert (expired.returncode, "FAIL" in expired.stdout, token in expired.stdout) == (1, True, False)
