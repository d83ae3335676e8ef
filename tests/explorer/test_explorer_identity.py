"""Nothing of a former identity can be brought back."""

import httpx2
import pytest
from playwright.sync_api import expect

from redisnav_api.app import create_app
from standins.serving import serve, wait_until

from .explorer_site import SETTINGS, TOKEN, Explorer

QUESTION = "How long is the delay before a failed job is tried again?"
AT_FIRST_PAGE = "!location.hash && document.querySelector('main').ariaBusy == 'false'"
WHAT_IS_LEFT = "JSON.stringify([document.documentElement.outerHTML, document.forms.ask.q.value, location])"


def test_back_after_signing_out_revives_neither_the_token_nor_the_page(browser, company_url):
    # In a tab of its own, because Playwright loses track of a page that the browser revives.
    with browser.new_context() as context:
        explorer = Explorer(context.new_page())
        devtools = context.new_cdp_session(explorer.page)

        def run(script):
            return devtools.send("Runtime.evaluate", {"expression": script})["result"].get("value")

        explorer.open(company_url, "read", q="wiki:salaries")
        explorer.use_token(TOKEN)
        expect(explorer.main).to_contain_text("doubloons")
        run("addEventListener('pageshow', () => window.whenRevived = document.body.innerText, {capture: true})")
        explorer.open(company_url)
        explorer.sign_out()
        expect(explorer.page.locator("#identity")).to_have_text("Use a token")

        run("history.back()")
        assert "doubloons" not in wait_until(lambda: run("window.whenRevived"))
        wait_until(lambda: run("document.querySelector('main').ariaBusy") == "false")
        assert run("document.getElementById('identity').textContent") == "Use a token"
        assert not any(word in run(WHAT_IS_LEFT) for word in ("doubloons", "salaries", "accountant", TOKEN))


@pytest.mark.parametrize("next_token", [None, "a-token-of-nobody"])
def test_nothing_shows_what_a_former_user_asked(explorer, company_url, next_token):
    explorer.open(company_url)
    explorer.use_token(TOKEN)
    expect(explorer.page.locator("#identity")).to_have_text("Reading as accountant")
    explorer.ask("who earns doubloons")
    expect(explorer.main).to_contain_text("top salary band")
    explorer.ask("narwhal")
    expect(explorer.main).to_contain_text("surfaced")
    assert "narwhal" not in explorer.page.title()
    explorer.use_token(next_token) if next_token else explorer.sign_out()

    for _ in ("the last question", "the one before it"):
        wait_until(lambda: explorer.page.evaluate(AT_FIRST_PAGE))
        assert not any(word in explorer.page.evaluate(WHAT_IS_LEFT) for word in ("doubloons", "narwhal"))
        explorer.page.go_back()


@pytest.mark.parametrize("returning", ["by Back", "to the tab"])
def test_a_research_answer_goes_when_its_token_is_revoked(explorer, open_sample, returning):
    with serve(create_app(open_sample(auth=SETTINGS["auth"]))) as url:
        explorer.open(url, "research", q=QUESTION)
        explorer.use_token(TOKEN)
        explorer.main.get_by_role("button", name="Start research").click()
        expect(explorer.main).to_contain_text("Answered.")
        if returning == "by Back":
            explorer.main.get_by_role("link", name="[1]").click()
            expect(explorer.main.locator(".marked")).to_be_visible()

    without_it = {"tokens": [{"token": "another-token-0123456789", "user": "successor"}]}
    with serve(create_app(open_sample(auth=without_it)), httpx2.URL(url).port):
        explorer.page.evaluate("history.back()" if returning == "by Back" else "dispatchEvent(new Event('focus'))")
        expect(explorer.main.get_by_role("alert")).to_contain_text("not valid")
        expect(explorer.main.get_by_role("article")).to_have_count(0)
        expect(explorer.page.locator("#identity")).to_have_text("Change token")
