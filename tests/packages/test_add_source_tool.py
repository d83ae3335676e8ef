"""The tool with which an agent asks for a package."""

import asyncio

import pytest
from project_kit import TIDE, locked

from redisnav import Forbidden, InvalidInput, NotFound
from redisnav.records import ANONYMOUS
from standins.serving import wait_until

ALLOWED = {"tools": ["add_source"], "add_source_uses_private_indexes": True}


def test_it_is_off_by_default_and_takes_only_a_packages_name(projects, index):
    project = projects("app", {"notes/a.md": "# A"})
    with pytest.raises(NotFound):
        project.open().call("add_source", {"package": "pypi:tide"})
    for origin in ("../notes", f"{index.url}/docs", "confluence:HR", "pypi:tide@1.0 from elsewhere", "npm:../notes"):
        with pytest.raises(InvalidInput):
            project.open(**ALLOWED).call("add_source", {"package": origin})
    assert index.log == []


@pytest.mark.parametrize("package", ["pypi:tide", "npm:tide"])
def test_it_asks_no_private_index_unless_told_to(projects, index, package):
    with pytest.raises(Forbidden, match="add_source_uses_private_indexes"):
        projects("app", {}).open(tools=["add_source"]).call("add_source", {"package": package})
    assert index.log == []


def test_it_reports_progress_and_adds_the_projects_version(projects):
    project = projects(
        "app", {**locked(tide="1.0"), "a.md": "# A", "redisnav.toml": '[sources.a]\norigin = "./a.md"\n'}
    )
    docs, heard = project.open(**ALLOWED), []

    async def listen(message):
        heard.append(message)

    registry = docs.core.registry
    reply = asyncio.run(registry.run_async(registry.named("add_source"), {"package": "pypi:tide"}, ANONYMOUS, listen))
    assert ([one.name for one in reply.results], project.file.read_text().endswith(TIDE)) == (["tide@1.0"], True)
    assert (heard[0], heard[-1]) == ("Fetching pypi:tide", "Sources: 100%")
    wait_until(lambda: docs.status().pages_awaiting_vectors == 0)
    (other,) = docs.call("add_source", {"package": "pypi:tide@2.0"}).results
    assert (other.name, other.only_by_name, project.searched()) == ("tide@2.0", True, ["tide@1.0"])
