"""What `explain` shows is the same whether a word stands in a closed page or in none."""

import pytest

from redisnav import Access
from standins.gateway import AccessGateway
from support import page

LOG = "\n".join(f"worker{number} started on queue{number}" for number in range(40))
QUERIES = ["how to deploy walrus", "deploy walrus_key", f"{LOG} walrus\nError: cannot deploy", f"deploy {LOG} walrus"]
RIGHTS = {
    "group": {"access": Access(groups=["ops"])},
    "no-ai": {"access": Access(labels=["no-ai"])},
    "wiki": {"confluence_space": "HR"},
}


@pytest.fixture(params=["group", "no-ai", "wiki", "live check"])
def closing(request):
    """The settings, and the rights of the closed page."""
    if request.param != "live check":
        yield {}, RIGHTS[request.param]
        return
    with AccessGateway().running() as gateway:
        yield {"gateway": gateway.settings(), "sources": {"closed": {"checker": "gateway"}}}, {}


def test_the_route_does_not_tell_which_words_a_closed_page_has(open_docs, closing):
    settings, rights = closing
    docs = open_docs(**settings)
    docs.put_pages([page("deploy", "How to deploy a worker.")])

    def routes(text):
        docs.put_pages([page("plan", text, **rights, links={"deploy": "deploy"})], name="closed")
        return [docs.search(query, also=["walrus"], explain=True).route for query in QUERIES]

    assert routes("Deploy the walrus with `walrus_key`.") == routes("Deploy the narwhal with `narwhal_key`.")
