import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from redisnav import InvalidInput, SourceSpec
from redisnav.ingest import processes, splitting
from redisnav.ingest.ingester import SyncOptions
from redisnav.ingest.parallel import sync_many
from standins.serving import wait_until
from support import drop_namespace, environment, stored_state, write_files

pytestmark = pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="it finds processes in /proc")

PAGES = {f"page{n}.md": f"# Page {n}\n\nText {n}.\n\n## More\n\nSee [the first](page0.md)." for n in range(250)}
# As people write scripts: with no `if __name__ == "__main__"`.
SCRIPT = """
import sys, time
from redisnav import Navigator
from redisnav.ingest import processes

processes.usable_cores = lambda: 2

def progress(stage, done, total):
    if done == 100:
        print("midway", flush=True)
        sys.stdin.readline()

print("started", flush=True)
print(len(Navigator().ingest("pages", embed=False, progress=progress).added))
"""


def working_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            found += [int(process.name)] if (process / "cwd").readlink() == folder else []
    return found


@pytest.fixture
def script(docs, tmp_path):
    """A user's script, paused in the middle of its ingest."""
    write_files(tmp_path / "pages", PAGES)
    write_files(tmp_path, {"script.py": SCRIPT})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, env=environment(docs), **pipes) as process:
        assert [process.stdout.readline(), process.stdout.readline()] == ["started\n", "midway\n"]
        assert len(working_in(tmp_path)) >= 3
        yield process
        process.kill()


def test_a_script_runs_once_and_its_pool_stores_what_one_process_would(
    script, docs, open_docs, client, tmp_path, monkeypatch
):
    assert script.communicate("\n", timeout=60)[0] == "250\n"
    wait_until(lambda: not working_in(tmp_path))
    namespace = docs.settings.namespace
    pooled = stored_state(client, namespace)
    drop_namespace(client, namespace)
    monkeypatch.setattr(splitting, "POOL_FROM_PAGES", 1000)
    open_docs().ingest(tmp_path / "pages", embed=False)
    assert stored_state(client, namespace) == pooled


def test_a_kill_leaves_no_process_and_the_next_run_finishes(script, docs, tmp_path):
    script.kill()
    wait_until(lambda: not working_in(tmp_path))
    report = docs.ingest(tmp_path / "pages")
    assert 100 <= report.unchanged < 250  # all that it had reported, and the rest of that batch
    assert (report.unchanged + len(report.added), docs.check().ok) == (250, True)


def test_a_small_ingest_starts_no_pool(docs, tmp_path, monkeypatch):
    monkeypatch.setattr("loky.ProcessPoolExecutor", None)
    assert len(docs.ingest(write_files(tmp_path, dict(list(PAGES.items())[:20])), embed=False).added) == 20


def test_sources_that_a_helper_syncs_are_stored_as_this_process_would_store_them(
    docs, open_docs, client, tmp_path, monkeypatch
):
    folders = [write_files(tmp_path / name, dict(list(PAGES.items())[:5])) for name in ("first", "second")]
    specs = [SourceSpec(origin=str(folder), name=folder.name) for folder in (*folders, tmp_path / "absent")]

    def leave_the_rest_to_the_helper(stage, done, total):
        wait_until(lambda: "second" in docs.core.database.catalog().synced, 60)

    monkeypatch.setattr(processes, "usable_cores", lambda: 2)
    outcomes = dict(sync_many(docs.core.ingester, specs, SyncOptions(progress=leave_the_rest_to_the_helper)))
    assert [len(outcomes[spec].added) for spec in specs[:2]] == [5, 5]
    assert isinstance(outcomes[specs[2]], InvalidInput)
    namespace = docs.settings.namespace
    helped = stored_state(client, namespace)
    drop_namespace(client, namespace)
    monkeypatch.setattr(processes, "usable_cores", lambda: 1)
    assert len(list(sync_many(open_docs().core.ingester, specs, SyncOptions()))) == 3
    assert stored_state(client, namespace) == helped
