import json

import pytest

from redisnav import Access, Caller, Command, Forbidden, NotFound, Unavailable
from support import environment, page, page_ids, run_cli, write_files

ODD_GROUPS = ["Admin", "admin", "a,b", "a", "a`b", "a b", " a ", "Отдел", "отдел", "x}|{y", "*", "everyone", "g" * 5000]


def readable(docs, caller):
    return set(page_ids(docs.search("the quarterly plan", limit=50, caller=caller)))


def test_labels_rules_and_categories_must_all_admit(open_docs):
    docs = open_docs(categories={"finance": ["money"]}, rules=[{"path": "internal/**", "groups": ["staff"]}])
    accesses = {
        "public": Access(),
        "for-ops": Access(groups=["ops"], users=["analyst"]),
        "finance": Access(categories=["finance"]),
        "ops-finance": Access(groups=["ops"], categories=["finance"]),
        "unmapped": Access(categories=["legal"]),
        "hidden": Access(groups=["ops"], labels=["No-AI"]),
        "internal": Access(),
        "internal/ops": Access(groups=["ops"]),
    }
    docs.put_pages([page(path, "The quarterly plan.", access=access) for path, access in accesses.items()])
    assert readable(docs, Caller()) == readable(docs, Caller(user="ops")) == {"public"}
    assert readable(docs, Caller(user="analyst")) == readable(docs, Caller(groups=["ops"])) == {"public", "for-ops"}
    assert readable(docs, Caller(groups=["staff", "money"])) == {"public", "finance", "internal"}
    assert readable(docs, Caller(groups=["ops", "staff", "money", "legal"])) == set(accesses) - {"unmapped", "hidden"}


def test_group_names_are_exact(docs):
    docs.put_pages([page(f"p{i}", "The quarterly plan.", access=Access(groups=[g])) for i, g in enumerate(ODD_GROUPS)])
    assert readable(docs, Caller()) == set()
    for number, group in enumerate(ODD_GROUPS):
        assert readable(docs, Caller(groups=[group])) == {f"p{number}"}


def test_closed_pages_do_not_crowd_out_open_ones(docs):
    closed = [page(f"closed{n}", "The quarterly plan.", access=Access(groups=["board"])) for n in range(100)]
    docs.put_pages([*closed, *(page(f"open{n}", "Some remarks on planning.") for n in range(6))])
    for search in (docs.search, docs.find_pages, docs.search_chunks):
        assert len(search("the quarterly plan", limit=5).results) == 5


def test_a_record_is_checked_again_when_its_tags_are_wrong(docs, client):
    docs.put_pages([page("closed", "The quarterly plan.", access=Access(groups=["board"]))])
    for key in client.keys(f"{docs.settings.namespace}:*{{closed}}*"):
        client.hset(key, "readers", "everyone")
    assert readable(docs, Caller()) == set(page_ids(docs.search_chunks("plan"))) == set()


def test_a_change_of_rights_embeds_nothing_and_alters_no_score(docs):
    pages = [
        page("a", "The plan, see [b](b).", links={"b": "b"}),
        page("b", "Quarterly figures."),
        page("c", "A plan."),
    ]
    docs.put_pages(pages)
    before = docs.search("the quarterly plan", explain=True)
    report = docs.put_pages([one.model_copy(update={"access": Access(groups=["board"])}) for one in pages[:2]])
    assert (len(report.changed), report.embedded_chunks) == (2, 0)
    assert docs.search("the quarterly plan", explain=True, caller=Caller(groups=["board"])) == before


def test_a_malformed_access_block_withdraws_the_old_copy(docs, tmp_path):
    docs.ingest(write_files(tmp_path, {"plan.md": "The quarterly plan."}))
    write_files(tmp_path, {"plan.md": "---\naccess: {group: [board]}\n---\nThe quarterly plan."})
    assert "withdrawn" in docs.sync()[0].failed["plan.md"]
    assert readable(docs, Caller(groups=["board"])) == set()


def test_a_new_rule_holds_after_a_sync(open_docs, tmp_path):
    open_docs().ingest(write_files(tmp_path, {"hr/plan.md": "The quarterly plan."}))
    docs = open_docs(rules=[{"path": "hr", "groups": ["hr"]}])
    docs.sync()
    assert (readable(docs, Caller()), readable(docs, Caller(groups=["hr"]))) == (set(), {"hr/plan"})
    found = run_cli(environment(docs), "search", "plan", "--group", "other", "--group", "hr", "--json")
    assert json.loads(found.stdout)["results"][0]["page_id"] == "hr/plan"


def test_a_hidden_page_is_the_same_as_an_absent_one(docs):
    docs.put_pages([page("open", "Open.", commands=[Command(name="OPEN")])])

    def errors():
        for call in (docs.read, docs.get_command, lambda name: docs.search_chunks("plan", name)):
            for name in ("plan", "plans", "old-plan"):
                with pytest.raises(NotFound) as error:
                    call(name)
                yield str(error.value)

    while_absent = list(errors())
    closed = page(
        "plan", "Plan.", commands=[Command(name="PLAN")], aliases=["old-plan"], access=Access(users=["board"])
    )
    docs.put_pages([closed])
    assert list(errors()) == while_absent


def test_a_source_may_opt_in_to_naming_closed_pages(open_docs):
    docs = open_docs(sources={"hr": {"show_denied": True}})
    pages = [
        page(
            "pay",
            "The zebra band earns most.",
            title="Salary bands",
            url="https://hr.example/pay",
            access=Access(groups=["hr"]),
        ),
        page("cuts", "Text.", title="Salary cuts", access=Access(labels=["no-ai"])),
    ]
    docs.put_pages(pages, name="hr")
    docs.put_pages(pages, name="quiet")
    reply = docs.search("what are the salary bands?")
    assert [denied.model_dump() for denied in reply.denied_results] == [
        {"page_id": "hr:pay", "title": "Salary bands", "url": "https://hr.example/pay"}
    ]
    assert (
        docs.search("zebra").denied_results == docs.search("salary", caller=Caller(groups=["hr"])).denied_results == []
    )
    with pytest.raises(Forbidden, match="Ask for access"):
        docs.read("hr:pay")
    with pytest.raises(NotFound):
        docs.read("hr:cuts")


def test_the_audit_log_says_who_was_given_and_refused_what(open_docs, tmp_path):
    docs = open_docs(audit_log=tmp_path / "audit.jsonl")
    docs.put_pages([page("open", "The plan."), page("closed", "The plan.", access=Access(groups=["board"]))])
    docs.search("plan", caller=Caller(user="analyst"))
    with pytest.raises(NotFound):
        docs.read("closed", caller=Caller(user="analyst"))
    entries = [json.loads(line) for line in (tmp_path / "audit.jsonl").read_text().splitlines()]
    assert [(e["user"], e["tool"], e["given"], e["refused"]) for e in entries] == [
        ("analyst", "search", ["open#~0"], []),
        ("analyst", "read", [], ["closed"]),
    ]
    with pytest.raises(Unavailable, match="audit log"):
        open_docs(audit_log=tmp_path / "missing" / "audit.jsonl").search("plan")
