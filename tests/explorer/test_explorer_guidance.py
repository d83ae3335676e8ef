"""What tells a newcomer what is there, and why a search gave what it did."""

import httpx2
import pytest
from playwright.sync_api import expect

from redisnav_api.app import create_app
from standins.serving import serve

from .explorer_site import PAGES

WHY = "Why this is not enough"


def search(url, **arguments):
    return httpx2.post(f"{url}/tools/search", json={**arguments, "explain": True}).json()


def test_the_first_page_has_sources_versions_and_sizes_and_nothing_of_closed_pages(explorer, company_url):
    explorer.open(company_url)
    cells = explorer.panel("What is indexed").get_by_role("cell")
    expect(cells).to_have_text(["rope", "2.1.0", "2 public pages", "wiki", "–", f"{len(PAGES) - 1} public pages"])
    expect(explorer.panel("Questions to try")).to_contain_text("Knots")
    assert "salar" not in explorer.page.content().lower()


def test_each_question_to_try_is_answered(explorer, sample_url):
    questions = explorer.panel("Questions to try").get_by_role("link")
    explorer.open(sample_url)
    expect(questions).to_have_count(5)
    for question in questions.all():
        question.click()
        expect(explorer.main.get_by_role("heading", level=1)).to_contain_text("Enough to answer.")
        explorer.page.go_back()


def test_an_empty_index_says_how_to_fill_it(explorer, docs):
    with serve(create_app(docs)) as url:
        explorer.open(url)
        expect(explorer.panel("What is indexed")).to_contain_text("redisnav init")


def test_also_is_searched_and_shown(explorer, sample_url):
    reply = search(sample_url, query="my task keeps dying", also=["dead letters", "max-attempts"])
    explorer.open(sample_url)
    explorer.page.get_by_text("Options").click()
    explorer.page.get_by_label("Also search for").fill("dead letters; max-attempts;")
    explorer.ask("my task keeps dying")
    expect(explorer.main).to_contain_text("Also searched for: dead letters; max-attempts")
    expect(explorer.panel("Route").get_by_role("listitem")).to_have_text(reply["route"])


def test_more_passages_are_shown_and_each_opens_marked(explorer, sample_url):
    question = "What is the delay between retries, and where do dead letters go?"
    more = [passage for hit in search(sample_url, query=question)["results"] for passage in hit.get("more", [])]
    explorer.open(sample_url, "search", q=question)
    shown = explorer.main.locator(".more")
    assert shown.count() == len(more) > 0
    opening = shown.first.locator(".prose p").first.inner_text()
    shown.first.locator("h3 a").click()
    expect(explorer.page.get_by_role("searchbox")).to_have_value(more[0]["id"])
    expect(explorer.main.locator(".marked")).to_contain_text(opening)


def test_a_reply_that_is_not_enough_says_why_and_what_to_try(explorer, sample_url):
    question = "Can jobs run on Kubernetes with Helm?"
    missing = search(sample_url, query=question)["missing"]
    explorer.open(sample_url, "search", q=question)
    expect(explorer.main.get_by_role("heading", level=1)).to_contain_text("may not answer")
    expect(explorer.panel(WHY).locator("b")).to_have_text(missing)
    explorer.panel(WHY).get_by_role("link").click()
    advice = search(sample_url, query=question)["next_call"]
    if advice["tool"] == "read":
        expect(explorer.page.get_by_role("searchbox")).to_have_value(advice["arguments"]["id"])
    else:
        expect(explorer.panel("What is indexed")).to_be_visible()


@pytest.mark.parametrize("name", ["path", "tag"])
def test_a_filter_that_matches_nothing_is_named_and_can_be_dropped(explorer, sample_url, name):
    explorer.open(sample_url, "search", q="dead letters", **{name: "nowhere"})
    expect(explorer.panel(WHY)).to_contain_text(f"{name} “nowhere”")
    explorer.panel(WHY).get_by_role("link", name="Search everything").click()
    expect(explorer.main.get_by_role("article").first).to_contain_text("dead-letter queue")


def test_an_invalid_option_that_is_folded_away_is_shown_and_blocks_no_other_tool(explorer, sample_url):
    explorer.open(sample_url)
    explorer.page.get_by_text("Options").click()
    explorer.page.get_by_label("Pages").fill("99")
    explorer.page.get_by_text("Options").click()
    explorer.ask("job.ack")
    expect(explorer.page.get_by_label("Pages")).to_be_focused()
    expect(explorer.page.get_by_role("alert")).to_contain_text("Pages: Value must be less than or equal to 50")

    explorer.page.get_by_role("radio", name="Command").check()
    explorer.ask("job.ack")
    expect(explorer.main.get_by_role("heading", level=1)).to_have_text("JOB.ACK")
