from functools import partial

import pytest
from research_support import PAGES

from redisnav import Navigator, Settings
from standins.atlassian import Jira
from standins.chat import Chat


@pytest.fixture(scope="session")
def handbook(redis_url):
    """Three pages, of which one is for finance alone. Do not change them."""
    with Navigator(settings=Settings(redis_url=redis_url, namespace="handbook")) as navigator:
        assert navigator.put_pages(PAGES).ok
        yield navigator


@pytest.fixture
def open_handbook(handbook, open_docs):
    return partial(open_docs, namespace="handbook")


@pytest.fixture(scope="session")
def chat_server():
    with Chat().running() as server:
        yield server


@pytest.fixture
def chat(chat_server):
    return chat_server.follow([])


@pytest.fixture
def agent(open_handbook, chat):
    return open_handbook(llm=chat.settings())


@pytest.fixture
def jira():
    """OPS-1 is for staff to read, and has an internal comment and an SLA for the agent."""
    with Jira("cloud").running() as site:
        site.analyst = site.add_user("analyst", groups=["staff"])
        site.agent = site.add_user("agent", groups=["staff"])
        site.outsider = site.add_user("outsider")
        site.add_project("OPS", groups=["staff"], agents=["agent"])
        key = site.add_issue("OPS", "Retries stop early", "Jobs give up after two attempts.", status="In Progress")
        site.add_comment(key, "Raise max-attempts meanwhile.")
        site.add_comment(key, "The customer is about to leave.", internal=True)
        site.add_sla(key, "Time to resolution", breached=True)
        yield site
