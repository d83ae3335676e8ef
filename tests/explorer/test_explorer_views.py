import re

import httpx2
import pytest
from playwright.sync_api import expect

from redisnav import Page
from redisnav.store.keys import Keys
from redisnav_api.app import create_app
from standins.serving import serve

QUESTION = "What does JOB.FAIL do?"


def test_a_search_shows_what_the_tool_returns(explorer, sample_url):
    reply = httpx2.post(f"{sample_url}/tools/search", json={"query": QUESTION, "explain": True}).json()
    explorer.open(sample_url)
    explorer.ask(QUESTION)

    cards = explorer.main.get_by_role("article")
    expect(cards).to_have_count(len(reply["results"]))
    for card, hit in zip(cards.all(), reply["results"], strict=True):
        assert hit["title"] in card.locator("h2").first.inner_text()
        assert card.locator(".source a").get_attribute("href") == hit["url"]
        shares = {"score": hit.get("score", 0), **hit.get("signals", {})}
        expected = [f"{name.replace('_', ' ')} {share:.2f}".replace("-", "−") for name, share in shares.items()]
        assert card.locator(".signals li").all_text_contents() == expected
    assert explorer.panel("Route").get_by_role("listitem").all_inner_texts() == reply["route"]
    joins = sum(len(hit.get("via", [])) + ("command" in hit) for hit in reply["results"])
    assert explorer.panel("Map").locator("path").count() == joins > 1


def test_a_signal_of_any_name_and_sign_is_drawn(explorer, sample_url):
    def with_a_penalty(route):
        reply = route.fetch().json()
        reply["results"][0]["signals"] = {"a_new_signal": 50, "a_penalty": -100}
        route.fulfill(json=reply)

    explorer.page.route("**/tools/search", with_a_penalty, times=1)
    explorer.open(sample_url, "search", q=QUESTION)
    signals = explorer.main.get_by_role("list", name="Signals").first
    assert signals.locator("li:has(.bar)").all_text_contents() == ["a new signal 50.00", "a penalty −100.00"]
    gain, penalty = (signals.locator(bar).bounding_box()["width"] for bar in (".bar:not(.negative)", ".negative"))
    assert penalty == pytest.approx(2 * gain)


def test_links_lead_on_and_back_returns(explorer, sample_url):
    title = explorer.main.get_by_role("heading", level=1)
    explorer.open(sample_url, "search", q=QUESTION)

    explorer.panel("Map").locator(".command a").click()
    expect(explorer.main.locator("dl")).to_contain_text("O(log N)")
    explorer.main.get_by_role("link", name="Read its page").click()
    explorer.main.locator(".page-text").get_by_role("link", name="retries").click()
    expect(title).to_have_text("Retries")
    explorer.panel("On this page").get_by_role("link", name="Backoff").click()
    expect(explorer.main.get_by_role("heading", name="Backoff")).to_be_visible()
    expect(explorer.main.locator(".marked")).to_contain_text("The delay doubles")
    explorer.page.reload()
    expect(explorer.main.get_by_role("cell", name="20 seconds")).to_be_visible()

    explorer.page.evaluate("history.go(-4)")
    expect(explorer.panel("Route")).to_be_visible()
    expect(explorer.page.get_by_role("searchbox")).to_have_value(QUESTION)


def test_back_returns_to_the_same_height(explorer, sample_url):
    explorer.open(sample_url, "search", q=QUESTION)
    link = explorer.main.locator("article > h2").last.get_by_role("link").first
    link.scroll_into_view_if_needed()
    height = explorer.page.evaluate("scrollY")
    link.click()
    expect(explorer.panel("Route")).to_be_hidden()
    explorer.page.go_back()
    expect(explorer.panel("Route")).to_be_visible()
    assert explorer.page.evaluate("scrollY") == height > 0


def test_options_narrow_a_search_and_are_in_its_address(explorer, sample_url):
    explorer.open(sample_url)
    explorer.page.get_by_text("Options").click()
    explorer.page.get_by_label("Path").fill("operate")
    explorer.page.get_by_label("Pages").fill("2")
    explorer.ask("jobs")
    explorer.page.reload()
    expect(explorer.main.locator(".source")).to_have_text([re.compile("/operate/")] * 2)
    expect(explorer.page.get_by_label("Path")).to_have_value("operate")


def test_the_keyboard_is_enough(explorer, sample_url):
    keyboard = explorer.page.keyboard
    explorer.open(sample_url, "read", q="guides/retries")
    keyboard.press("/")
    keyboard.type("JOB.ACK\n")
    expect(explorer.panel("Route")).to_be_visible()
    for key in ["Tab", "Tab", "Tab", "Enter"]:
        keyboard.press(key)
    expect(explorer.main.get_by_role("heading", level=1)).to_have_text("JOB.ACK")
    expect(explorer.main.locator(".marked")).to_be_focused()

    for key in ["/", "Shift+Tab", "ArrowRight", "ArrowRight", "Tab"]:
        keyboard.press(key)
    keyboard.type("job.pop\n")
    expect(explorer.main.locator("dl")).to_contain_text("Replaced byJOB.TAKE")


def test_an_error_is_shown_in_the_words_of_the_server(explorer, sample_url):
    error = httpx2.post(f"{sample_url}/tools/get_command", json={"name": "job.akc"}).json()["error"]
    explorer.open(sample_url, "command", q="job.akc")
    expect(explorer.main.get_by_role("alert")).to_contain_text(error["message"])
    explorer.main.get_by_role("link", name="Search for it instead").click()
    expect(explorer.panel("Route")).to_be_visible()


def test_a_call_can_be_tried_again_when_the_server_is_back(explorer, sample):
    with serve(create_app(sample)) as url:
        explorer.open(url)
    explorer.ask(QUESTION)
    expect(explorer.main.get_by_role("alert")).to_contain_text("could not be reached")
    with serve(create_app(sample), httpx2.URL(url).port):
        explorer.main.get_by_role("button", name="Try again").click()
        expect(explorer.panel("Route")).to_be_visible()


def test_only_the_listed_tools_are_offered(explorer, open_sample):
    with serve(create_app(open_sample(tools=["search", "read"]))) as url:
        explorer.open(url, "research", q=QUESTION)
        expect(explorer.page.locator("#modes label")).to_have_text(["Search", "Page", "Code"])
        expect(explorer.main.get_by_role("alert")).to_contain_text("does not offer you the tool research")


def test_a_notice_is_shown(explorer, docs, client):
    docs.put_pages([Page(path="tides", title="Tides", markdown="The tide turns twice a day.")])
    client.sadd(Keys(docs.settings.namespace).pending, "tides")
    notice = docs.search("tide").notices["vectors_pending"]
    with serve(create_app(docs)) as url:
        explorer.open(url, "search", q="tide")
        expect(explorer.main.get_by_role("note")).to_have_text(notice)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_readable_in_each_colour_scheme(explorer, sample_url, scheme):
    explorer.page.emulate_media(color_scheme=scheme)
    explorer.open(sample_url)

    def luminance(name):
        colour = explorer.page.evaluate("name => getComputedStyle(document.body).getPropertyValue(name)", f"--{name}")
        digits = colour[1:] if colour[4:] else "".join(digit * 2 for digit in colour[1:])
        red, green, blue = (((value / 255 + 0.055) / 1.055) ** 2.4 for value in bytes.fromhex(digits))
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    assert (luminance("ground") < 0.5) == (scheme == "dark")
    grounds = [luminance(name) for name in ("ground", "card", "well", "warn-ground")]
    for ink in map(luminance, ("ink", "quiet", "link", "accent", "good", "warn")):
        assert min((max(ink, ground) + 0.05) / (min(ink, ground) + 0.05) for ground in grounds) >= 4.5
