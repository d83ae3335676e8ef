import json
import signal
import subprocess

import pytest
from research_support import ACCOUNTANT, ANALYST, GOOD_ANSWER, PAGES, RETRY_QUESTION, UNANSWERABLE, answer, run_id_in

from redisnav import Access, Busy, Caller, Conflict, Forbidden, NotFound
from standins.chat import STALL, Refusal, call
from standins.serving import wait_until
from support import REDISNAV, environment


def get(docs, run_id, caller=ANALYST):
    return docs.call("research_get", {"run_id": run_id}, caller=caller)


def start(docs, question=RETRY_QUESTION):
    return docs.call("research_start", {"question": question}, caller=ANALYST)


def test_another_worker_reports_a_run_to_its_owner_alone(handbook, open_handbook, client):
    run = start(open_handbook())
    assert (run.status, run.outcome) == ("running", None)
    assert wait_until(lambda: get(handbook, run.run_id).outcome) == "answered"
    assert 0 < client.ttl(f"handbook:run:{run.run_id}") <= handbook.settings.research.keep_seconds
    for tool in ("research_get", "research_stop", "research_resume"):
        for run_id, caller in [(run.run_id, ACCOUNTANT), (run.run_id, Caller()), ("active", ANALYST)]:
            with pytest.raises(NotFound):
                handbook.call(tool, {"run_id": run_id}, caller=caller)
    with pytest.raises(Conflict):
        handbook.research_resume(run.run_id, caller=ANALYST)


def test_the_cap_holds_across_workers_and_any_worker_can_stop_a_run(open_handbook, chat):
    chat.follow([STALL, GOOD_ANSWER])
    one, other = (open_handbook(llm=chat.settings(), research={"max_runs": 1}) for _ in range(2))
    run = start(one)
    wait_until(lambda: chat.stalled)
    with pytest.raises(Busy, match="limit of 1"):
        other.research(RETRY_QUESTION)
    with pytest.raises(Conflict):
        open_handbook().research_resume(run.run_id, caller=ANALYST)
    assert other.call("research_stop", {"run_id": run.run_id}, caller=ANALYST).status == "cancelled"
    wait_until(lambda: chat.abandoned)
    one.close()
    assert get(other, run.run_id).status == "cancelled"
    assert other.research_resume(run.run_id, caller=ANALYST).answer == "Five times [1]."


def test_after_kill_9_a_run_resumes_without_repeating_a_step(open_handbook, chat, tmp_path):
    final = answer("Stop the server [1].", ("backups", "stop the server"))
    chat.follow([call("read", id="backups"), STALL, final])
    audit = tmp_path / "audit.jsonl"
    docs = open_handbook(llm=chat.settings(), audit_log=audit, research={"max_runs": 1})
    settings = {"REDISNAV_AUDIT_LOG": str(audit), "REDISNAV_RESEARCH__LEASE_SECONDS": "3", **chat.variables()}
    command = [*REDISNAV, "call", "research_start", json.dumps({"question": UNANSWERABLE}), "--user", "analyst"]
    with subprocess.Popen([*command, "--json"], env=environment(docs, **settings), stdout=subprocess.PIPE) as worker:
        try:
            run_id = json.loads(worker.stdout.readline())["run_id"]
            wait_until(lambda: chat.stalled)
        finally:
            worker.kill()
    wait_until(lambda: get(docs, run_id).status == "failed")
    assert "interrupted" in get(docs, run_id).notices["failed"]
    reply = docs.research_resume(run_id, caller=ANALYST)
    assert (reply.status, reply.answer, reply.steps) == ("completed", "Stop the server [1].", 2)
    assert len(chat.requests) == 3 and chat.requests[2] == chat.requests[1]
    tools = [json.loads(line)["tool"] for line in audit.read_text().splitlines()]
    assert [tool for tool in tools if not tool.startswith("research")] == ["search", "read"]


def test_an_interrupt_cancels_the_commands_run(handbook, chat, client):
    chat.follow([STALL])
    before, env = set(client.keys("handbook:run:*")), environment(handbook, **chat.variables())
    # A shell starts a background job with SIGINT ignored, and the command would inherit that.
    options = {
        "env": env,
        "stderr": subprocess.DEVNULL,
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }
    with subprocess.Popen([*REDISNAV, "research", RETRY_QUESTION], **options) as command:
        wait_until(lambda: chat.stalled)
        command.send_signal(signal.SIGINT)
        assert command.wait(10) != 0
    (key,) = set(client.keys("handbook:run:*")) - before
    assert client.hget(key, "status") == b"cancelled"


def test_a_failing_listener_ends_its_run_and_starts_no_other(handbook, client):
    progress, before = [], len(client.keys("handbook:run:?????????*"))

    def listener(message):
        progress.append(message)
        raise OSError("the pipe is closed")

    assert handbook.research(RETRY_QUESTION, caller=ANALYST, on_progress=listener).status == "failed"
    assert get(handbook, run_id_in(progress)).status == "failed"
    assert len(client.keys("handbook:run:?????????*")) == before + 1 and not client.exists("handbook:run:active")


def test_get_and_resume_check_even_an_uncited_page_again(open_docs, chat):
    docs = open_docs(llm=chat.settings())
    docs.put_pages(PAGES)
    chat.follow([call("read", id="backups"), GOOD_ANSWER, call("read", id="backups"), Refusal(400)])
    completed, failed = (docs.research(RETRY_QUESTION, caller=ANALYST) for _ in range(2))
    assert get(docs, completed.run_id) == completed
    docs.put_pages([PAGES[1].model_copy(update={"access": Access(groups=["finance"])})])
    for run, outcome in [(completed, "denied"), (failed, None)]:
        withheld = get(docs, run.run_id)
        assert (withheld.outcome, withheld.answer, withheld.citations) == (outcome, "", [])
    with pytest.raises(Forbidden, match="closed to you"):
        docs.research_resume(failed.run_id, caller=ANALYST)


@pytest.mark.parametrize("tool", ["jira_issue", "jira_comments", "jira_sla"])
def test_get_checks_issues_internal_comments_and_slas_again(open_handbook, chat, jira, tool):
    chat.follow([call(tool, key="OPS-1"), GOOD_ANSWER])
    docs = open_handbook(llm=chat.settings(), jira=jira.settings())
    run = docs.research(RETRY_QUESTION, caller=jira.agent)
    assert get(docs, run.run_id, jira.agent).outcome == "answered"
    assert get(docs, run.run_id, jira.agent.model_copy(update={"scopes": ("research",)})).outcome == "denied"
    jira.add_project("OPS", groups=[] if tool == "jira_issue" else ["staff"])
    assert get(docs, run.run_id, jira.agent).outcome == "denied"


def test_the_tools_for_programs_follow_research_but_are_listed_only_when_named(handbook, open_handbook):
    def listed(docs):
        return [tool["function"]["name"] for tool in docs.openai_tools() if "research" in tool["function"]["name"]]

    assert listed(handbook) == ["research"]
    assert listed(open_handbook(tools=["research_start", "research_get"])) == ["research_start", "research_get"]
    with pytest.raises(NotFound, match="No tool"):
        start(open_handbook(tools=["search"]))
    with pytest.raises(Forbidden, match="redisnav:research or"):
        get(handbook, "0" * 32, Caller(user="analyst", scopes=["search"]))
