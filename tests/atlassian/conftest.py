from pathlib import Path

import pytest

from standins.atlassian import Confluence, Jira
from standins.gateway import AccessGateway
from standins.serving import serve

DEPLOYMENTS = ["cloud", "datacenter"]
FORMATS = Path(__file__).parents[3] / "shared" / "formats"


@pytest.fixture(scope="package")
def host():
    """Puts a stand-in behind the one server that these tests share, since starting a server is most of their cost."""
    current = []

    async def app(scope, receive, send):
        if scope["type"] == "http":
            await current[-1](scope, receive, send)

    def put(stand_in):
        stand_in.url = url
        current[:] = [stand_in]
        return stand_in

    with serve(app) as url:
        yield put


@pytest.fixture(params=DEPLOYMENTS)
def deployment(request):
    return request.param


@pytest.fixture
def wiki(host, deployment):
    site = host(Confluence(deployment))
    site.add_space("ENG", groups=["staff"])
    return site


@pytest.fixture
def tracker(host, deployment):
    site = host(Jira(deployment))
    site.add_project("OPS", groups=["staff"], agents=["agent"])
    site.add_project("HR", groups=["people"])
    return site


@pytest.fixture
def gateway(host):
    return host(AccessGateway())


@pytest.fixture(scope="session")
def formats():
    if not FORMATS.is_dir():
        pytest.skip("needs other people's pages and API descriptions, in ../shared/formats")
    return FORMATS
