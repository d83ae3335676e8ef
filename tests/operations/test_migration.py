import shutil
from itertools import count
from types import SimpleNamespace

import pytest
from redis.connection import Connection
from released import run_release, unpack_release

from redisnav import Caller, Navigator, NotFound, Settings
from redisnav.models.minilm import MiniLm
from redisnav.store.embedded import EmbeddedServer
from support import RedisProcess, page_ids, stored_state, write_files

FILES = {
    "with.md": "# with\n\nClosing is automatic. Set `maxRetryDelayMs` to wait longer.",
    "internal/pay.md": "# Pay\n\nSalaries are paid on the 25th.",
    "budget.md": "---\naccess: {groups: [ops]}\n---\n# Budget\n\nThe budget for servers.",
    "Salaries.RST": "Salaries\n========\n\nThe release could not read this.",
    "long.md": "# Long\n\n## `--frozen`\n\n" + "A sentence about locks. " * 60 + "\n\nExample:\n\n```\nrun\n```",
}
RULES = [{"path": "internal/**", "groups": ["finance"]}]
WRITE = f"""
import sys
from redisnav import *
url, folder, export = sys.argv[1:]
with Navigator(settings=Settings(redis_url=url, rules={RULES})) as docs:
    docs.ingest(folder)
    pet = Command(name="GET /pets/{{id}}")
    docs.put_pages([Page(path="pet", title="Pet", markdown="Returns a pet.", commands=[pet])], name="api")
    errors = [dict(code="E{{1}}", page_id="api:pet", message="No pet."), dict(code="E2", page_id="budget")]
    docs.load_entity("examples/error_codes/errors.yaml", errors)
    docs.export_to(export)
    print(docs.research("When are salaries paid?", caller=Caller(user="clerk", groups=["finance"])).run_id)
"""
WRITING = (b"HSET", b"RENAME", b"FT.CREATE", b"FT.ALIASUPDATE", b"FT.DROPINDEX")
CLERK = Caller(user="clerk", groups=["finance"])


class Killed(BaseException):
    pass


@pytest.fixture(scope="module")
def released(home, tmp_path_factory):
    """A folder of documentation, and what the release stored and exported for it."""
    folder = write_files(tmp_path_factory.mktemp("docs"), FILES)
    data = tmp_path_factory.mktemp("data")
    with RedisProcess(EmbeddedServer(home), data) as server:
        code = unpack_release(tmp_path_factory.mktemp("release"))
        run_id = run_release(code, WRITE, server.url, folder, data / "export.gz").strip()
        server.client.save()
        state = stored_state(server.client, "redisnav")
    return SimpleNamespace(rdb=data / "dump.rdb", export=data / "export.gz", run_id=run_id, state=state)


def load(server, released):
    server.kill()
    shutil.copy(released.rdb, server.config.with_name("dump.rdb"))
    server.start("--appendonly", "no")


def opened(server, **settings):
    return Navigator(server.client, settings=Settings(tools=["get_error", "research"], **settings))


def assert_whole(docs):
    assert docs.check().ok
    assert {"internal/pay", "budget"}.isdisjoint(page_ids(docs.search("salaries and the budget", limit=5)))
    assert page_ids(docs.search("when are salaries paid", caller=CLERK))[0] == "internal/pay"
    assert docs.get_command("get /pets/{id}").results[0].id == "api:GET /PETS/{ID}"
    assert docs.call("get_error", {"id": "E{1}"}).results[0].id == "E{1}"
    assert docs.call("get_error", {"id": "E2"}, caller=Caller(groups=["ops"])).results[0].page_id == "budget"
    with pytest.raises(NotFound):
        docs.call("get_error", {"id": "E2"})
    assert page_ids(docs.search("with")) == ["with"]


def test_what_the_release_stored_keeps_its_rights_chunks_vectors_and_runs(own_redis, released, monkeypatch):
    load(own_redis, released)
    monkeypatch.setattr(MiniLm, "embed", lambda *_: pytest.fail("a passage was embedded again"))
    with opened(own_redis) as docs:  # with no rules in the settings
        assert_whole(docs)
        assert "25th" in docs.call("research_get", {"run_id": released.run_id}, caller=CLERK).answer
    now = stored_state(own_redis.client, "redisnav")
    assert now["meta"][b"format"] == b"3"
    assert not [key for key in now if key.count("{") > 1]
    for key in (key for key in released.state if key.startswith(("page:", "chunk:"))):
        for field in (b"policy", b"text", b"vector_1"):
            assert now[key][field] == released.state[key][field]


def test_an_export_of_the_release_imports(own_redis, released):
    with opened(own_redis) as docs:
        docs.import_from(released.export)
        assert_whole(docs)


def test_the_next_sync_cuts_and_names_the_chunks_anew(own_redis, released):
    load(own_redis, released)
    with opened(own_redis, rules=RULES) as docs:
        with pytest.raises(NotFound):
            docs.get_command("--frozen")
        assert all(report.ok for report in docs.sync())
        assert docs.get_command("--frozen").results[0].page_id == "long"
        assert_whole(docs)


def test_files_that_the_release_could_not_read_stay_out_until_their_exclusion_is_dropped(own_redis, released):
    load(own_redis, released)
    with opened(own_redis, rules=RULES) as docs:
        folder = docs.status().sources[0].origin
        assert [report.added for report in (docs.sync()[0], docs.ingest(folder))] == [[], []]
        assert docs.ingest(folder, confirm_opening=True).added == ["salaries"]


def test_a_migration_that_is_killed_before_any_write_ends_as_a_clean_one(own_redis, released, monkeypatch):
    send, states = Connection.send_packed_command, []
    for step in count():
        load(own_redis, released)
        writes = count()

        def dying(connection, command, step=step, writes=writes, **options):
            if any(word in b"".join(command) for word in WRITING) and next(writes) >= step:
                raise Killed
            send(connection, command, **options)

        with monkeypatch.context() as patch, opened(own_redis) as docs:
            patch.setattr(Connection, "send_packed_command", dying)
            try:
                docs.status()
                break
            except Killed:
                pass
        with opened(own_redis) as docs:
            assert_whole(docs)
        states.append(stored_state(own_redis.client, "redisnav"))
    assert step > 8
    assert states == [stored_state(own_redis.client, "redisnav")] * step
