"""A secret is planted in every field of the closed pages, and every tool is asked for it by every transport."""

import asyncio
import json
import random
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from typer.testing import CliRunner

from redisnav import Access, Caller, Command, RedisnavError
from redisnav.access.gate import Gate
from redisnav.cli import app as cli
from redisnav_api.app import create_app
from standins.gateway import AccessGateway
from standins.serving import serve
from support import ROOT, environment, page

GROUPS = ["ops", "Ops", "sales, emea", "отдел"]
TOKEN = "token-of-the-analyst"
SECRET = "zq7secret"


class World:
    """Pages under random rights. Whether the analyst may read each is worked out here, apart from the product."""

    def __init__(self, seed, open_docs, gateway):
        chance = random.Random(seed)
        self.caller = Caller(user="analyst", groups=chance.sample(GROUPS, chance.randint(0, 2)))
        finance, rule_group = chance.choice(GROUPS), chance.choice(GROUPS)
        self.settings = {
            "categories": {"finance": [finance]},
            "rules": [{"path": "ruled/**", "groups": [rule_group]}],
            "gateway": {"url": gateway.settings().url, "token": gateway.settings().token.get_secret_value()},
            "sources": {"live": {"checker": "gateway"}},
            "auth": {"tokens": [{"token": TOKEN, "user": "analyst", "groups": list(self.caller.groups)}]},
        }
        docs = open_docs(**self.settings)
        self.closed, self.open, records = [], [], []
        for source in ("", "live"):
            paths = [f"{chance.choice(['plain', 'plain', 'ruled'])}/p{number}" for number in range(8)]
            pages = []
            for number, path in enumerate(paths):
                access = chance.choice(
                    [
                        Access(),
                        Access(),
                        Access(groups=chance.sample(GROUPS, 2)),
                        Access(users=[chance.choice(["analyst", "other"])]),
                        Access(categories=[chance.choice(["finance", "unmapped"])]),
                        Access(labels=["no-ai"]),
                    ]
                )
                path, access = ("plain/p0", Access()) if number == 0 else (path, access)
                page_id, groups = f"{source}:{path}".lstrip(":"), set(self.caller.groups)
                is_live_open = not source or number == 0 or chance.random() < 0.5
                gateway.allow(page_id, users=["analyst"] if is_live_open else [])
                is_open = (
                    is_live_open
                    and not access.labels
                    and (not access.groups or groups & set(access.groups))
                    and access.users in ((), ("analyst",))
                    and all(category == "finance" and finance in groups for category in access.categories)
                    and (path.startswith("plain") or rule_group in groups)
                )
                (self.open if is_open else self.closed).append(page_id)
                pages.append(_page(path, number, "ordinary" if is_open else SECRET, access, paths))
                records.append({"code": f"E{number}", "page_id": page_id, "message": f"Deploy {pages[-1].title}"})
            docs.put_pages(pages, name=source)
        docs.load_entity(ROOT / "examples/error_codes/errors.yaml", records)
        self.settings["tools"] = list(docs.core.registry.all_tools())
        self.docs = open_docs(**self.settings)
        variables = {f"REDISNAV_{name.upper()}": json.dumps(value) for name, value in self.settings.items()}
        self.env = environment(self.docs, **variables)
        self.identity = ["--user", "analyst", *(part for group in self.caller.groups for part in ("--group", group))]
        self.calls = list(self._calls(chance))

    def _calls(self, chance):
        for tool in self.docs.core.registry.all_tools().values():
            takes = tool.parameters()["properties"]
            for page_id in (chance.choice(self.closed), chance.choice(self.closed), self.open[0]):
                number = page_id[-1]
                values = {
                    "query": f"how to deploy with CMD{number}",
                    "question": "how to deploy",
                    "id": {"get_error": f"E{number}", "get_chunk": f"{page_id}#~0"}.get(tool.name, page_id),
                    "name": chance.choice([f"CMD{number}", f"CMD{number}X"]),
                    "run_id": "0" * 32,
                    "explain": True,
                    "limit": 30,
                }
                if "page_id" in tool.parameters()["required"] or chance.random() < 0.5:
                    values["page_id"] = page_id
                yield tool.name, {name: value for name, value in values.items() if name in takes}
        for page_id in self.closed[:4]:
            yield from (("read", {"id": guess}) for guess in (f"{page_id}x", f"{page_id}#nope", f"old/{page_id[-1]}"))


def _page(path, number, word, access, paths):
    links = " ".join(f"[next]({other})" for other in paths)
    return page(
        path,
        f"How to deploy {word}. {links}\n\n## Steps {word}\n\nDeploy it with {word}.",
        title=f"Deploy {word}",
        summary=f"Deploying {word}.",
        url=f"https://docs.example/{word}/{number}",
        aliases=[f"old/{number}"],
        links={other: other for other in paths},
        commands=[Command(name=f"CMD{number}", syntax=word), Command(name=f"CMD{number}{word}", summary=word)],
        access=access,
    )


def by_library(world):
    yield json.dumps(world.docs.openai_tools(caller=world.caller))
    for tool, arguments in world.calls:
        try:
            yield world.docs.call(tool, arguments, caller=world.caller).model_dump_json()
        except RedisnavError as error:
            yield str(error)


def by_cli(world):
    for tool, arguments in world.calls:
        result = CliRunner().invoke(cli, ["call", tool, json.dumps(arguments), *world.identity], env=world.env)
        yield result.output + str(result.exception)


def by_http_and_mcp(world):
    headers = {"Authorization": f"Bearer {TOKEN}"}

    async def over_mcp(url):
        async with httpx2.AsyncClient(headers=headers) as http:
            return await _ask_mcp(streamable_http_client(f"{url}/mcp", http_client=http), world)

    with serve(create_app(world.docs)) as url, httpx2.Client(base_url=url, headers=headers) as http:
        yield from (
            http.get(path).text
            for path in ("/tools", "/about", "/openapi.json", "/metrics", "/.well-known/agent-card.json")
        )
        yield from (http.post(f"/tools/{tool}", json=arguments).text for tool, arguments in world.calls)
        yield from asyncio.run(over_mcp(url))


def by_stdio(world):
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "redisnav", "mcp", *world.identity], env=world.env
    )
    return asyncio.run(_ask_mcp(server, world))


async def _ask_mcp(server, world):
    async with Client(server) as client:
        seen = [client.instructions, (await client.list_tools()).model_dump_json()]
        return seen + [(await client.call_tool(tool, arguments)).model_dump_json() for tool, arguments in world.calls]


@pytest.fixture
def world(request, open_docs):
    with AccessGateway().running() as gateway:
        yield World(request.param, open_docs, gateway)


@pytest.mark.parametrize(
    ("world", "transport"),
    [(1, by_cli), (2, by_stdio), (3, by_http_and_mcp), *((seed, by_library) for seed in range(4, 8))],
    indirect=["world"],
)
def test_no_tool_gives_the_secret_by_any_transport(world, transport):
    seen = [text.lower() for text in transport(world)]
    assert sum("ordinary" in text for text in seen) > len(world.calls) / 4
    assert [text for text in seen if SECRET in text] == []


@pytest.mark.parametrize("world", [4], indirect=True)
@pytest.mark.parametrize("broken", ["labels", "live check"])
def test_the_secret_is_seen_when_the_gate_is_broken(world, monkeypatch, broken):
    if broken == "labels":
        monkeypatch.setattr(Gate, "labels_admit", lambda *_: True)
    else:
        monkeypatch.setattr(Gate, "checker_of", lambda *_: None)
    assert any(SECRET in text for text in by_library(world))
