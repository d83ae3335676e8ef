"""When something stops, the explorer says what happened, and offers the right way on."""

import threading

import httpx2
import pytest
from playwright.sync_api import expect

from redisnav_api.app import create_app
from standins.chat import STALL, Chat, call
from standins.serving import serve, wait_until

from .explorer_site import SETTINGS, TOKEN

QUESTION = "How long is the delay before a failed job is tried again?"
CITED = [{"id": "guides/retries#backoff~0", "quote": "The delay doubles after each attempt"}]
ANSWER = call("answer", text="It doubles [1].", citations=CITED)


@pytest.fixture
def chat():
    """A model that reads, then goes silent, and answers when it is asked again."""
    with Chat([call("read", id=CITED[0]["id"]), STALL, ANSWER]).running() as model:
        yield model


def start(explorer, url, chat, token=None):
    explorer.open(url, "research", q=QUESTION)
    if token:
        explorer.use_token(token)
    explorer.press("Start research")
    wait_until(lambda: chat.stalled)


def resume_to_the_answer(explorer, chat):
    explorer.press("Resume")
    expect(explorer.main.get_by_role("article")).to_contain_text("It doubles")
    assert len(chat.requests) == 3  # the first turn was not paid for again


@pytest.mark.parametrize("interruption", ["Stop", "reload"])
def test_an_interrupted_run_is_resumed(explorer, open_sample, chat, interruption):
    with serve(create_app(open_sample(llm=chat.settings()))) as url:
        start(explorer, url, chat)
        explorer.press("Stop") if interruption == "Stop" else explorer.page.reload()
        expect(explorer.main.get_by_role("heading", level=1)).to_contain_text("topped")
        expect(explorer.main).not_to_contain_text("research_resume")
        resume_to_the_answer(explorer, chat)


def test_a_run_is_resumed_once_a_stopped_server_is_back(explorer, open_sample, chat):
    docs = open_sample(llm=chat.settings())
    with serve(create_app(docs)) as url:
        start(explorer, url, chat)
    expect(explorer.main.get_by_role("alert")).to_contain_text("The connection to the server broke")
    explorer.press("Resume")
    expect(explorer.main.get_by_role("alert")).to_contain_text("could not be reached")
    with serve(create_app(docs), httpx2.URL(url).port):
        resume_to_the_answer(explorer, chat)


def test_a_revoked_token_is_asked_for_again_and_the_run_goes_on(explorer, open_sample, chat):
    with serve(create_app(open_sample(llm=chat.settings(), auth=SETTINGS["auth"]))) as url:
        start(explorer, url, chat, TOKEN)
        explorer.press("Stop")
    renewed = {"tokens": [{"token": "renewed-token-0123456789", "user": "accountant"}]}
    with serve(create_app(open_sample(llm=chat.settings(), auth=renewed)), httpx2.URL(url).port):
        explorer.press("Resume")
        expect(explorer.main.get_by_role("alert")).to_contain_text("does not accept your token")
        expect(explorer.main.get_by_role("button")).to_have_text(["Enter a token"])
        explorer.use_token("renewed-token-0123456789")
        resume_to_the_answer(explorer, chat)


def test_a_frozen_server_is_reported(explorer, sample):
    app, is_running = create_app(sample), threading.Event()

    async def freezing(scope, receive, send):
        is_running.wait(60)  # which blocks the server's event loop
        await app(scope, receive, send)

    is_running.set()
    with serve(freezing) as url:
        explorer.open(url)
        is_running.clear()
        explorer.ask(QUESTION)
        try:
            expect(explorer.main.get_by_role("alert")).to_contain_text("has stopped answering")
        finally:
            is_running.set()
        explorer.press("Try again")
        expect(explorer.panel("Route")).to_be_visible()
