import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from public_api import promises

from redisnav import Caller, Conflict, Navigator, Settings
from support import ROOT, environment, page, page_ids

DUMPS = sorted(Path(__file__).with_name("dumps").iterdir())
FOLDERS = {"redisnav": "redisnav", "api": "redisnav_api", "indexes": "redisnav_indexes"}


def test_the_public_api_is_as_pinned():
    assert promises() == Path(__file__).with_name("public_api.txt").read_text().splitlines()


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.name)
def test_what_a_release_stored_opens_whole(own_redis, dump):
    if dump.suffix == ".rdb":
        own_redis.kill()
        shutil.copy(dump, own_redis.config.with_name("dump.rdb"))
        own_redis.start("--appendonly", "no")
    with Navigator(own_redis.client, settings=Settings(categories={"finance": ["ops"]}, tools=["get_error"])) as docs:
        if dump.suffix == ".gz":
            docs.import_from(dump)
        assert (docs.check().ok, docs.status().records) == (True, {"pages": 4, "chunks": 4, "commands": 1, "errors": 1})
        assert docs.search("how to keep a lease from ending", limit=2).notices == {}
        assert set(page_ids(docs.search("how to keep a lease from ending", limit=2))) == {"guides/leases", "extend"}
        assert docs.read("old").links[0].page_id == docs.call("get_error", {"id": "E1"}).results[0].page_id == "extend"
        assert docs.get_command("extend").results[0].guides == ["guides/leases"]
        assert "budget" not in page_ids(docs.search("money for machines"))
        assert page_ids(docs.search("money for machines", caller=Caller(groups=["ops"])))[0] == "budget"
        assert docs.put_pages([page("notes", "Release notes.")], name="v2").embedded_chunks == 0


def test_data_in_a_newer_format_is_refused_by_name(open_docs, client):
    (docs := open_docs()).put_pages([page("p", "Text.")])
    client.hset(f"{docs.settings.namespace}:meta", mapping={"format": "99", "revision": "newer"})
    for action in (lambda: docs.search("text"), lambda: docs.put_pages([page("p", "New.")]), docs.reindex):
        with pytest.raises(Conflict, match="format 99"):
            action()


def test_the_wheel_holds_every_file_and_runs_the_demo_outside_the_checkout(docs, tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {
        str(Path(package, file.relative_to(source / folder)))
        for folder, package in FOLDERS.items()
        for file in (source / folder).rglob("*")
        if file.is_file()
    }
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert expected - set(wheel.namelist()) == set()
        wheel.extractall(installed)
    # Without site.py, the editable install is out of reach.
    path = os.pathsep.join([str(installed), str(Path(pytest.__file__).parents[1])])
    script = "import sys, redisnav_api.app, redisnav.cli; sys.modules['torch'] = None; redisnav.cli.main()"
    command = [sys.executable, "-S", "-c", script, "demo", "--json"]
    reply = json.loads(subprocess.check_output(command, env=environment(docs, PYTHONPATH=path), cwd=tmp_path))
    assert reply["results"][0]["page_id"] == "guides/workers"


@pytest.mark.parametrize("arguments", [["--help"], ["command", "copy"]])
def test_help_and_lookup_load_no_model(sample, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "redisnav", *arguments]
    imported = subprocess.run(command, env=environment(sample), capture_output=True, text=True, check=True).stderr
    assert "redisnav.cli" in imported
    slow = ("onnxruntime", "tokenizers", "torch", "openai", "fastapi", "httpx", "pypi_simple", "griffe")
    assert [name for name in slow if f" {name}\n" in imported] == []
