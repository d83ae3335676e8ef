import httpx2
import pytest
from playwright.sync_api import expect

from redisnav_api.app import create_app
from standins.serving import serve

from .explorer_site import HOSTILE_COMMAND, MARKUP, SETTINGS, TOKEN


@pytest.mark.parametrize(
    ("view", "asked"),
    [
        ("search", "trapdoor salary bands"),
        ("read", f"wiki:{HOSTILE_COMMAND}"),
        ("command", HOSTILE_COMMAND),
        ("read", MARKUP + "w" * 200),
    ],
    ids=["search", "page", "command", "error"],
)
def test_hostile_text_stays_text_and_fits_a_phone(explorer, company_url, view, asked):
    explorer.page.set_viewport_size({"width": 375, "height": 700})
    explorer.open(company_url, view, q=asked)

    expect(explorer.main).to_contain_text(MARKUP)
    assert explorer.main.locator("img, script, [onerror]").count() == 0
    targets = explorer.main.locator("a").evaluate_all("links => links.map(link => link.getAttribute('href'))")
    assert targets
    assert all(target.startswith(("#", "https://")) for target in targets)
    assert explorer.sideways_scroll() == 0


def test_only_web_addresses_become_links_and_an_image_is_one(explorer, company_url):
    explorer.open(company_url, "search", q="trapdoor")
    explorer.main.locator("article > h2 a").first.click()
    expect(explorer.main.locator(".page-text a")).to_have_text(["Image: pixel", "safe"])
    expect(explorer.main).to_contain_text("[one](javascript:alert(4))")


def test_a_token_opens_closed_pages_and_shows_nowhere(explorer, company_url):
    explorer.open(company_url, "search", q="salary bands")
    closed = explorer.panel("Closed to you").get_by_role("link")
    expect(closed).to_have_attribute("href", "https://wiki.example/salaries")
    expect(explorer.main).not_to_contain_text("doubloons")

    explorer.use_token(TOKEN)
    expect(explorer.main).to_contain_text("doubloons")
    explorer.page.reload()
    expect(explorer.main).to_contain_text("doubloons")
    kept = explorer.page.evaluate("JSON.stringify([localStorage, document.cookie, history.state])")
    assert TOKEN not in "".join([explorer.page.url, explorer.page.content(), kept, *explorer.requests])

    explorer.page.get_by_role("button", name="Reading as accountant").click()
    explorer.page.get_by_role("button", name="Forget token").click()
    expect(explorer.panel("What is indexed")).to_be_visible()
    expect(explorer.main).not_to_contain_text("doubloons")
    assert explorer.page.evaluate("sessionStorage.length") == 0


def test_a_closed_server_asks_for_a_token_and_then_shows_the_shared_view(explorer, open_sample):
    with serve(create_app(open_sample(auth=SETTINGS["auth"]))) as url:
        refusal = httpx2.get(f"{url}/about", headers={"Authorization": "Bearer wrong"}).json()["error"]["message"]
        explorer.open(url, "read", q="guides/retries")
        expect(explorer.main.get_by_role("alert")).to_contain_text("needs a token")
        explorer.use_token("wrong")
        expect(explorer.main.get_by_role("alert")).to_contain_text(refusal)
        explorer.use_token(f"Bearer {TOKEN} ")
        expect(explorer.main.get_by_role("heading", level=1)).to_have_text("Retries")


def test_the_policy_refuses_markup_from_a_string(explorer, sample_url):
    explorer.open(sample_url)
    attempt = "() => { try { document.body.innerHTML = '<b>x</b>' } catch (error) { return error.message } }"
    assert "TrustedHTML" in explorer.page.evaluate(attempt)


def test_no_copy_of_the_page_is_served_without_the_policy(sample_url):
    assert "default-src 'self'" in httpx2.get(sample_url).headers["content-security-policy"]
    assert httpx2.get(f"{sample_url}/explorer/index.html").status_code == 404
