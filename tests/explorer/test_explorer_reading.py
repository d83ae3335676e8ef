import pytest
from playwright.sync_api import expect


def test_a_result_opens_with_its_passage_marked_and_in_view(explorer, company_url):
    explorer.open(company_url, "search", q="narwhal")
    explorer.main.locator("article > h2 a").first.click()

    expect(explorer.main.locator(".marked")).to_have_text("A narwhal surfaced.")
    expect(explorer.main.locator(".marked")).to_be_in_viewport(ratio=1)
    expect(explorer.main.locator(".prose h2")).to_have_text([f"Day {day}" for day in range(1, 25)])
    current = explorer.panel("On this page").locator("[aria-current]")
    expect(current).to_have_text("Day 17")
    expect(current).to_be_in_viewport()


def test_a_result_from_a_package_cites_its_version(explorer, company_url):
    explorer.open(company_url, "search", q="splice")
    expect(explorer.main.locator("p.source").first).to_have_text("npm:rope@2.1.0/splices.md")


@pytest.mark.parametrize(
    "place", [{"q": "wiki:almanac#day-3~0"}, {"q": "wiki:tables", "part": 2}], ids=["marked", "late"]
)
def test_back_forward_and_reload_keep_the_place_in_a_long_page(explorer, company_url, place):
    def expect_height(height):
        expect(explorer.panel("On this page")).to_be_visible()
        assert explorer.page.evaluate("scrollY") == height

    explorer.open(company_url, "read", **place)
    explorer.scroll_to(333)
    explorer.page.evaluate("location.hash = '#search?q=narwhal'")
    expect(explorer.panel("Route")).to_be_visible()
    explorer.page.go_back()
    expect_height(333)

    explorer.scroll_to(222)
    explorer.page.go_forward()
    expect(explorer.panel("Route")).to_be_visible()
    explorer.page.go_back()
    expect_height(222)
    explorer.page.reload()
    expect_height(222)


def test_the_outline_is_whole_and_leads_into_every_part(explorer, company_url):
    harbours, headings = [f"Harbour {number}" for number in range(1, 111)], explorer.main.locator(".prose h2")
    explorer.open(company_url, "read", q="wiki:tables")
    outline = explorer.panel("On this page").get_by_role("link")
    expect(outline).to_have_text(harbours)
    expect(headings).to_have_text(harbours[:100])
    explorer.main.get_by_role("link", name="Next part").last.click()
    expect(headings).to_have_text(harbours[100:])
    expect(explorer.main.get_by_role("link", name="Next part")).to_have_count(0)

    for number in (60, 108):
        outline.nth(number - 1).click()
        expect(explorer.main.locator(".marked")).to_have_text(f"Harbour {number}High water is at {number} past.")
        expect(explorer.main.locator(".marked")).to_be_in_viewport(ratio=1)


def test_next_part_starts_with_the_text_that_follows_wherever_the_mark_is(explorer, company_url):
    explorer.open(company_url, "read", q="wiki:tables#harbour-110")
    explorer.main.get_by_role("link", name="Previous part").first.click()
    expect(explorer.main.locator(".prose h2").last).to_have_text("Harbour 100")
    explorer.main.get_by_role("link", name="Next part").last.click()
    expect(explorer.main.get_by_role("heading", name="Harbour 101")).to_be_in_viewport()


def test_a_result_that_is_opened_by_keyboard_has_the_focus(explorer, company_url):
    explorer.open(company_url, "search", q="narwhal")
    explorer.main.locator("article > h2 a").first.press("Enter")
    expect(explorer.main.locator(".marked")).to_be_focused()
    expect(explorer.main.locator(".marked")).to_be_in_viewport()


@pytest.mark.parametrize(("anchor", "note", "marked"), [("nowhere", "#nowhere", 0), ("backoff~9", "that passage", 1)])
def test_an_unknown_anchor_or_passage_opens_the_whole_page(explorer, sample_url, anchor, note, marked):
    explorer.open(sample_url, "read", q=f"guides/retries#{anchor}")
    expect(explorer.main.get_by_role("note")).to_contain_text(note)
    expect(explorer.main.get_by_role("article")).to_contain_text("Dead letters")
    expect(explorer.main.locator(".marked")).to_have_count(marked)


def test_links_to_indexed_pages_stay_inside_and_others_leave(explorer, company_url):
    text = explorer.main.get_by_role("article").first
    explorer.open(company_url, "read", q="wiki:guides/mooring")
    expect(text.locator(".prose a.outside")).to_have_text(["pay", "elsewhere"])
    text.get_by_role("link", name="almanac").click()
    expect(explorer.main.locator(".marked h2")).to_have_text("Day 20")

    explorer.open(company_url, "search", q="mooring")
    text.get_by_role("link", name="knots").click()  # in another source
    expect(explorer.main.locator(".marked")).to_contain_text("It makes a fixed loop.")


@pytest.mark.parametrize(
    ("view", "typo", "meant", "title"),
    [("command", "job.akc", "JOB.ACK", "JOB.ACK"), ("read", "guides/retry", "guides/retries", "Retries")],
)
def test_a_suggestion_after_a_typo_leads_on(explorer, sample_url, view, typo, meant, title):
    explorer.open(sample_url, view, q=typo)
    explorer.main.get_by_role("alert").get_by_role("link", name=meant).click()
    expect(explorer.main.get_by_role("heading", level=1)).to_have_text(title)
