import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from redisnav import Navigator, Settings
from redisnav_api.app import create_app
from standins.serving import serve
from support import lacks

from .explorer_site import PACKAGE, PACKAGE_PAGES, PAGES, SETTINGS, Explorer

PATIENCE_MILLISECONDS = 20_000


# Playwright keeps an event loop running in this thread, which would break asyncio.run in tests that come later.
@pytest.fixture(scope="package")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        lacks("Chromium")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    as_people_have_it = {"executable_path": program, "ignore_default_args": ["--disable-back-forward-cache"]}
    with sync_playwright() as playwright, playwright.chromium.launch(**as_people_have_it) as chromium:
        yield chromium


@pytest.fixture(scope="package")
def tab(browser):
    """One for many tests, because starting its process costs more than most of them."""
    page = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
    page.set_default_timeout(PATIENCE_MILLISECONDS)
    return page


@pytest.fixture(scope="package")
def sample_url(sample):
    with serve(create_app(sample)) as url:
        yield url


@pytest.fixture(scope="package")
def company(redis_url):
    """Hostile, long and closed pages, on a server that takes tokens and also admits the anonymous."""
    with Navigator(settings=Settings(redis_url=redis_url, namespace="explorer", **SETTINGS)) as navigator:
        assert navigator.put_pages(PAGES, name="wiki").ok
        assert navigator.put_pages(PACKAGE_PAGES, name=PACKAGE).ok
        yield navigator


@pytest.fixture(scope="package")
def company_url(company):
    with serve(create_app(company)) as url:
        yield url


@pytest.fixture
def explorer(tab):
    """Fails any test in which a script throws, a dialog opens, the policy objects or another server is asked."""
    with Explorer(tab) as watched:
        yield watched
    assert watched.mishaps == []
