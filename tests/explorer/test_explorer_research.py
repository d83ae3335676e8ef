import httpx2
import pytest
from playwright.sync_api import expect

from redisnav_api.app import create_app
from standins.chat import STALL, Chat, call
from standins.serving import serve, wait_until

from .explorer_site import MARKUP, TOKEN

QUESTION = "How long is the delay before a failed job is tried again?"


@pytest.fixture
def chat():
    with Chat().running() as model:
        yield model


def research(explorer, url, question):
    explorer.open(url, "research", q=question)
    explorer.main.get_by_role("button", name="Start research").click()


def test_a_citation_opens_its_passage_and_back_and_reload_show_the_answer_without_a_second_run(explorer, sample_url):
    cited = httpx2.post(f"{sample_url}/tools/research", json={"question": QUESTION}, timeout=60).json()["citations"]
    explorer.open(sample_url)
    explorer.page.get_by_role("radio", name="Research").check()
    explorer.ask(QUESTION)

    expect(explorer.panel("Citations").locator(".citation > a")).to_have_text([one["title"] for one in cited])
    expect(explorer.panel("Progress")).to_contain_text("search")
    explorer.main.get_by_role("link", name="[1]").click()
    expect(explorer.page.get_by_role("searchbox")).to_have_value(cited[0]["id"])
    expect(explorer.main.get_by_role("heading", level=1)).to_have_text(cited[0]["title"])
    explorer.page.go_back()
    expect(explorer.main).to_contain_text("Answered.")
    explorer.page.reload()
    expect(explorer.panel("Citations").locator(".citation > a")).to_have_text([one["title"] for one in cited])
    assert explorer.requests.count(f"{sample_url}/tools/research") == 1


def test_a_part_that_nothing_answers_is_named_and_gets_no_quotes(explorer, sample_url):
    alone = httpx2.post(f"{sample_url}/tools/research", json={"question": QUESTION}, timeout=60).json()["citations"]
    research(explorer, sample_url, f"{QUESTION} What is the capital of Australia?")
    expect(explorer.main.get_by_role("heading", level=1)).to_contain_text("Partly answered.")
    expect(explorer.main.get_by_role("article")).to_contain_text("Not answered: “What is the capital of Australia?”")
    assert set(explorer.panel("Citations").locator(".citation > a").all_inner_texts()) <= {
        one["title"] for one in alone
    }


def test_an_answer_follows_the_token_and_does_not_outlast_it(explorer, company_url):
    explorer.page.set_viewport_size({"width": 375, "height": 700})
    research(explorer, company_url, "salary bands")
    expect(explorer.main).to_contain_text("Found, but closed to you.")

    explorer.use_token(TOKEN)
    explorer.main.get_by_role("button", name="Start research").click()
    expect(explorer.main.get_by_role("article")).to_contain_text("doubloons")
    expect(explorer.panel("Citations")).to_contain_text(MARKUP)
    assert explorer.sideways_scroll() == 0

    explorer.sign_out()
    expect(explorer.panel("What is indexed")).to_be_visible()
    expect(explorer.main).not_to_contain_text("doubloons")


def test_progress_comes_before_the_answer_and_stop_ends_the_work(explorer, open_sample, chat):
    chat.follow([call("search", query="growing delays"), STALL])
    with serve(create_app(open_sample(llm=chat.settings()))) as url:
        research(explorer, url, QUESTION)
        expect(explorer.main.get_by_role("log")).to_contain_text("growing delays")
        wait_until(lambda: chat.stalled)
        explorer.page.keyboard.press("Enter")
        expect(explorer.main).to_contain_text("Stopped.")
        assert wait_until(lambda: chat.abandoned) == 1


def test_a_run_that_met_its_deadline_is_not_called_answered(explorer, open_sample, chat):
    chat.follow([STALL])
    with serve(create_app(open_sample(llm=chat.settings(), research={"deadline": 0.3}))) as url:
        research(explorer, url, QUESTION)
        expect(explorer.main.get_by_role("heading", level=1)).to_contain_text("incomplete")


def test_a_written_answer_shows_its_quotes_and_what_the_checks_removed(explorer, open_sample, chat):
    passage, quote = "guides/retries#backoff~0", "The delay doubles after each attempt"
    citations = [{"id": passage, "quote": quote}, {"id": passage, "quote": "The delay never changes"}]
    answer = call("answer", text="It doubles [1], as in `delays[1]`.\n\nIt is constant [2].", citations=citations)
    chat.follow([call("read", id=passage), answer, answer])
    with serve(create_app(open_sample(llm=chat.settings()))) as url:
        research(explorer, url, QUESTION)
        expect(explorer.panel("Citations").locator("blockquote")).to_have_text([quote])
        expect(explorer.main.get_by_role("article").get_by_role("link")).to_have_text(["[1]"])
        expect(explorer.main.get_by_role("note").first).to_contain_text("Removed by a check")
