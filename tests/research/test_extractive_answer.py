import asyncio
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from research_support import ACCOUNTANT, ANALYST, PAGES, PAY_QUESTION, RETRY_QUESTION, RETRY_QUOTE, UNANSWERABLE

from redisnav import InvalidInput, RedisnavError
from redisnav.research.jira_mentions import issue_keys
from redisnav.research.question_parts import parts_of
from redisnav.research.quotes import find_quote, opening_of, start_of
from redisnav.text.markdown.excerpts import GAP
from standins.gateway import AccessGateway
from support import environment, run_cli


def test_without_a_model_the_answer_is_quotes_from_five_pages_at_most(sample):
    reply = sample.research("How do I retry a failed job, and how do I restore a backup?")
    assert (reply.status, reply.outcome, reply.extractive) == ("completed", "answered", True)
    pages = [citation.page_id for citation in reply.citations]
    assert {"guides/retries", "operate/backups"} <= set(pages) and len(set(pages)) <= 5
    for citation in reply.citations:
        assert find_quote(citation.quote, sample.read(citation.id).text)
        assert citation.url in reply.as_text()


def test_an_unanswerable_question_gets_no_citation(handbook):
    reply = handbook.research(UNANSWERABLE)
    assert (reply.status, reply.outcome, reply.citations) == ("completed", "not_found", [])


def test_a_part_without_evidence_is_named(handbook):
    reply = handbook.research(f"{RETRY_QUESTION} {UNANSWERABLE}")
    assert RETRY_QUOTE in reply.answer and reply.answer.startswith(f"**Not answered:** “{UNANSWERABLE}”")
    assert reply.citations == handbook.research(RETRY_QUESTION).citations
    assert UNANSWERABLE in reply.notices["open_parts"] and RETRY_QUESTION not in reply.notices["open_parts"]


def test_progress_is_one_printable_line_a_step(handbook):
    progress = []
    handbook.research("failed\x1b[2J\njob", on_progress=progress.append)
    assert progress[1:] == ["search: failed [2J job"]


def test_closed_differs_from_not_found_only_where_the_source_shows_closed_titles(handbook, open_handbook):
    telling = open_handbook(sources={"": {"show_denied": True}})
    assert "25th" in telling.research(PAY_QUESTION, caller=ACCOUNTANT).answer
    denied, hidden = (docs.research(PAY_QUESTION, caller=ANALYST) for docs in (telling, handbook))
    assert (denied.outcome, [page.page_id for page in denied.denied_results]) == ("denied", ["pay"])
    assert (hidden.outcome, hidden.denied_results) == ("not_found", [])
    assert "25th" not in denied.model_dump_json() + hidden.model_dump_json()


def test_rights_that_cannot_be_checked_are_a_failure_not_an_empty_result(open_docs):
    with AccessGateway().running() as gateway:
        docs = open_docs(gateway=gateway.settings(), sources={"": {"checker": "gateway"}})
        docs.put_pages(PAGES)
        gateway.allow("retries", users=["analyst"])
        gateway.fail(500)
        failed = docs.research(RETRY_QUESTION, caller=ANALYST)
        assert (failed.status, failed.outcome, failed.citations) == ("failed", None, [])
        gateway.recover()
        resumed = docs.research_resume(failed.run_id, caller=ANALYST)
        assert (resumed.outcome, resumed.notices) == ("answered", {})
        assert docs.call("research_get", {"run_id": failed.run_id}, caller=ANALYST) == resumed


def test_max_tokens_cuts_text_but_keeps_each_citation_verbatim(sample):
    whole = sample.research("How do I retry a failed job?")
    cut = sample.research("How do I retry a failed job?", max_tokens=(budget := whole.tokens() * 2 // 3))
    assert cut.truncated and cut.tokens() <= budget
    for short, long in zip(cut.citations, whole.citations, strict=True):
        assert short.id == long.id and long.quote.startswith(short.quote.removesuffix(GAP).rstrip())
        assert short.quote == long.quote or short.quote.endswith(GAP)
    with pytest.raises(InvalidInput, match="The minimum is"):
        sample.research("How do I retry a failed job?", max_tokens=5)


@pytest.mark.parametrize("question", ["", " \n", "x" * 20_001])
def test_an_empty_or_endless_question_is_refused(handbook, question):
    with pytest.raises(InvalidInput, match="question"):
        handbook.research(question)


def test_an_empty_index_says_so(docs):
    with pytest.raises(RedisnavError, match="ingest"):
        docs.research(RETRY_QUESTION)


def test_the_library_works_inside_a_running_event_loop(handbook):
    async def in_a_notebook():
        return handbook.research(RETRY_QUESTION)

    assert RETRY_QUOTE in asyncio.run(in_a_notebook()).answer


def test_the_command_prints_the_tools_reply(handbook):
    done = run_cli(environment(handbook), "research", PAY_QUESTION, "--group", "finance", "--json")
    assert (done.returncode, json.loads(done.stdout)["citations"][0]["page_id"]) == (0, "pay")


def test_importing_the_library_imports_no_model_client_and_no_a2a():
    code = "import sys, redisnav.cli; print(sorted({'openai', 'a2a', 'httpx2'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("question", "parts"),
    [
        ("How do I add and remove jobs?", ["How do I add and remove jobs?"]),
        ("What is a lease, and how long is it?", ["What is a lease", "how long is it?"]),
        ("My worker died. Where is job.ack, e.g. in Go?", ["My worker died.", "Where is job.ack, e.g. in Go?"]),
        ("Hello. What is a lease?", ["Hello. What is a lease?"]),
    ],
)
def test_a_question_is_split_where_it_asks_again(question, parts):
    assert parts_of(question) == parts


def test_standards_are_not_issue_keys():
    assert issue_keys("OPS-12, (HR2-3) and _OPS-4_, not UTF-8, SHA-256, CVE-2024-1 or AES-256.") == [
        "OPS-12",
        "HR2-3",
        "OPS-4",
    ]


@given(st.lists(st.sampled_from(["lease ", "word " * 70, ". ", "\n", "\n\n", "\r\n", "```", "- ", "> ", "|a|"])))
def test_an_opening_is_always_the_start_of_its_text(pieces):
    text = "".join(pieces)
    quote = opening_of(text)
    assert text.strip().startswith(quote) and bool(quote) == bool(text.strip())


def test_a_quote_may_leave_out_an_item_only_where_it_says_so():
    text = "Allowed:\n\n- red\n- green\n- blue"
    assert find_quote(f"Allowed:\n\n- red\n{GAP}\n- blue", text)
    assert not find_quote("Allowed:\n\n- red\n- blue", text)


def test_a_text_without_spaces_is_cut_and_not_dropped():
    assert (start_of("one two three", 9), start_of("失敗したジョブを再試行する", 7)) == ("one two", "失敗したジョブ")


def test_pages_far_behind_the_best_are_not_quoted(sample):
    citations = sample.research("How do I restore a snapshot?").citations
    assert {citation.page_id for citation in citations} == {"operate/backups"}


def test_the_answer_keeps_the_code_of_its_passages(sample):
    assert (
        "> ```sh\n> tidewheel snapshot --output backup.tw\n> ```" in sample.research("How do I take a snapshot?").answer
    )
