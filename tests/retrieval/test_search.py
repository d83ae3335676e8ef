import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from redis.connection import Connection

from redisnav import Conflict, InvalidInput, NotFound
from redisnav.research.quotes import find_quote
from redisnav.store.entities import CHUNKS, PAGES
from redisnav.store.query import Filter, any_term
from redisnav.store.records import Stored
from support import ROOT, SAMPLE_URL, environment, page, page_ids, run_cli

GOLDEN_FILE = ROOT / "benchmarks/golden/sample.jsonl"
GOLDEN = [json.loads(line) for line in GOLDEN_FILE.read_text().splitlines()]
SYNTAX = st.sampled_from(
    [*"@:{}()[]|-~*%\"'\\$=>;,.`_ \n\t\0", "=>", "KNN", "is the", "page_id", "job", "$weight", "é"]
)


def test_a_hit_is_a_passage_with_the_url_of_its_section(sample):
    hit = sample.search("my worker crashed and its jobs are stuck").results[0]
    assert hit.id == "guides/workers#recover-from-a-crash~0"
    assert hit.url == f"{SAMPLE_URL}guides/workers#recover-from-a-crash"
    assert find_quote(hit.text, (ROOT / "redisnav/sample/guides/workers.md").read_text())
    assert (hit.previous, hit.next) == ("guides/workers#long-jobs~0", "guides/workers#duplicates~0")


@pytest.mark.parametrize("scanned_pages", [0, 10_000], ids=["pages first", "all chunks"])
def test_quality_floor_on_the_sample(sample, tmp_path, scanned_pages):
    env = environment(sample, REDISNAV_LIMITS__SCANNED_PAGES=str(scanned_pages))
    result = run_cli(env, "eval", GOLDEN_FILE, "--target", "search", "--out", tmp_path, "--fail-under", 0.8)
    assert result.returncode == 0, result.stdout


def test_sufficient_means_something_on_twenty_pages(sample):
    replies = [(bool(golden["primary"]), sample.search(golden["question"])) for golden in GOLDEN]
    assert not any(reply.sufficient for is_answerable, reply in replies if not is_answerable)
    assert sum(reply.sufficient for _, reply in replies) >= 9  # of 18: a false "stop" is the worse mistake
    for _, reply in replies:
        assert (reply.next_call is None) == reply.sufficient
        assert reply.sufficient or sample.call(reply.next_call.tool, reply.next_call.arguments).as_text()


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("What does COPY do?", "commands/copy"),
        ("what does copy do", "commands/copy"),
        ("how do I copy a database?", "operate/backups"),
        ("What does the queue info command return?", "commands/queue-info"),
        ("`job.pop`", "commands/job.pop"),
        ("Что делает job.fail?", "commands/job.fail"),
        ("¿Qué hace el comando COPY?", "commands/copy"),
        ("JOB.EXTEND是什么", "commands/job.extend"),
    ],
)
def test_a_command_comes_first_only_when_the_question_is_about_it(sample, question, first):
    assert page_ids(sample.search(question))[0] == first


def test_a_commands_facts_count_for_the_verdict(sample):
    reply = sample.search("Since when is JOB.POP deprecated?")
    assert (reply.results[0].command["deprecated_since"], reply.missing, reply.sufficient) == ("1.2", [], True)


def test_a_named_command_brings_its_facts(sample):
    assert sample.search("What does JOB.POP do?").results[0].command["replaced_by"] == "JOB.TAKE"


def test_explain_gives_shares_that_add_up_and_the_links_followed(sample):
    reply = sample.search("A worker crashed. How do I get its jobs back?", limit=5, explain=True)
    assert any("KNN" in step for step in reply.route)
    for hit in reply.results:
        assert sum(hit.signals.values()) == pytest.approx(hit.score, abs=0.08)
    assert "guides/workers" in next(hit for hit in reply.results if hit.page_id == "commands/job.reclaim").via


def test_limit_counts_distinct_pages(sample):
    assert len(set(page_ids(sample.search("job", limit=12)))) == 12


def test_each_step_of_a_walk_takes_the_ids_of_the_one_before(sample):
    found = sample.find_pages("retries and backoff").results[0]
    assert (found.id, found.text) == ("guides/retries", "Try a failed job again, with growing delays.")
    passages = sample.search_chunks("longest delay", found.id).results
    assert {hit.page_id for hit in passages} == {found.id}
    assert "one hour" in sample.read(passages[0].id).text


def test_a_hop_takes_several_pages_and_refuses_an_unknown_one(sample):
    wanted = ["commands/copy", "operate/security#tls"]
    assert set(page_ids(sample.search_chunks("jobs", wanted, limit=20))) == {"commands/copy", "operate/security"}
    with pytest.raises(NotFound, match="guides/retries"):
        sample.search_chunks("jobs", "guides/retreis")


@pytest.mark.parametrize("tool", ["search", "find_pages", "search_chunks"])
def test_filters_run_inside_the_query(docs, tool):
    crowd = [page(f"crowd/{number}", f"Rotate the logs of server {number} every day.") for number in range(130)]
    docs.put_pages([*crowd, page("Team Docs/misc", "Old files are compressed.", tags=["Ops, misc"])])
    docs.put_pages([page("other", "Files are kept for a week.")], name="second")

    def found(**filters):
        return set(page_ids(docs.call(tool, {"query": "rotate the logs", **filters})))

    assert found(path="/Team Docs/") == found(tag="ops, MISC") == {"team docs/misc"}
    assert found(source="second") == found(path="second:other") == {"second:other"}
    assert found(path="team") == set()
    with pytest.raises(InvalidInput, match='"second"'):
        found(source="third")


@pytest.mark.parametrize("identifier", ["src/lib/i18n.ts", "@scope/pkg", "maxmemory-policy", "--no-cache"])
def test_an_identifier_finds_the_page_that_holds_it(docs, identifier):
    parts = "The src of the lib has i18n in ts. The scope of a pkg. A maxmemory and a policy. No such cache."
    decoys = [page(f"decoy{number}", parts, title=f"Cache policy scope lib {number}") for number in range(6)]
    docs.put_pages([*decoys, page("notes", f"Ask the release team about the weather.\n\nThen see `{identifier}`.")])
    assert page_ids(docs.search(identifier))[0] == "notes"


@pytest.mark.parametrize("query", ["", "  ", "?!", "|", "_", "`", "is the", "to be or"])
@pytest.mark.parametrize("tool", ["search", "find_pages", "search_chunks"])
def test_a_query_without_words_finds_nothing(sample, tool, query):
    reply = sample.call(tool, {"query": query, "path": "guides"})
    assert (reply.results, reply.sufficient) == ([], False)


@pytest.mark.parametrize(("query", "cause"), [("x" * 20_001, "20000"), ("\ud800", "JSON"), (None, "string")])
def test_a_bad_query_is_refused_by_its_cause(sample, query, cause):
    with pytest.raises(InvalidInput, match=cause):
        sample.search(query)


@settings(max_examples=150)
@given(text=st.lists(SYNTAX | st.text(max_size=4), max_size=12).map("".join))
def test_text_never_becomes_query_syntax(sample, text):
    assert set(page_ids(sample.search(text, path="operate/backups"))) <= {"operate/backups"}
    assert set(page_ids(sample.search_chunks(text, "commands/copy"))) <= {"commands/copy"}
    assert sample.search("job", tag=f"x{text}").results == sample.search("job", path=f"x{text}").results == []
    for lookup in (sample.get_command, sample.read):
        with pytest.raises(NotFound):
            lookup(f"x{text}")


@pytest.mark.parametrize("scanned_pages", [0, 10_000])
def test_a_search_takes_three_round_trips(open_sample, monkeypatch, scanned_pages):
    docs = open_sample(limits={"scanned_pages": scanned_pages})
    docs.search("warm up")
    trips, send = [], Connection.send_packed_command
    monkeypatch.setattr(Connection, "send_packed_command", lambda *a, **k: trips.append(1) or send(*a, **k))
    assert docs.search("how do I use JOB.ACK after max-attempts?", also=["retry limit", "acknowledge"]).results
    assert len(trips) == 3


def test_an_empty_namespace_says_what_to_run(docs):
    with pytest.raises(Conflict, match="redisnav ingest"):
        docs.search("anything")


@pytest.mark.parametrize("entity", [PAGES, CHUNKS])
def test_a_filter_alters_no_bm25_score(docs, entity):
    chance, words = random.Random(0), ["red", "green", "blue", "black", "white", "grey", "pink"]
    texts = (" ".join(chance.sample(words, chance.randint(1, 4))) for _ in range(150))
    docs.put_pages(page(f"{chance.choice('ab')}/{number}", text) for number, text in enumerate(texts))
    terms, everything = any_term(words[:4]), Filter.any_of("paths", "ab")
    with docs.core.database.reads(docs.core.database.catalog()) as reads:
        queries = (terms, terms & everything, everything & terms.optional(), terms & Filter.any_of("paths", "a"))
        found = [reads.matching(entity, where, 150, Stored) for where in queries]
    alone, filtered, optional, half = ({m.id: round(m.score, 6) for m in one.value if m.score} for one in found)
    assert alone == filtered == optional
    assert half == {name: score for name, score in alone.items() if name.startswith("a")}
