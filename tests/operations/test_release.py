import json
import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from importlib import import_module
from pathlib import Path

import pytest
from public_api import promises

from redisnav import Caller, Conflict, Navigator, Settings
from support import ROOT, environment, page, page_ids

DUMPS = sorted(Path(__file__).with_name("dumps").iterdir())
FOLDERS = {"redisnav": "redisnav", "api": "redisnav_api", "indexes": "redisnav_indexes"}
USERS_PROGRAM = """\
from redisnav import Navigator, Passage

with Navigator() as docs:
    more: list[Passage] = docs.search("lag", also=["backlog"], limit=3).results[0].more
    docs.search("lag", limt=3)  # call-arg
    docs.search("lag", limit="3")  # arg-type
    docs.read("guides/retries", cursor=2)  # arg-type
    docs.ingest("docs", format="sphynx")  # arg-type
    docs.get_command("copy").results[0].sintax  # attr-defined
"""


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


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder into which the built wheel is unpacked."""
    source, installed = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(installed)
    return installed


def test_the_wheel_holds_every_file_and_runs_the_demo_outside_the_checkout(installed, docs, tmp_path):
    expected = [
        Path(package, file.relative_to(ROOT / folder))
        for folder, package in FOLDERS.items()
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    ]
    assert [file for file in expected if not (installed / file).is_file()] == []
    # Without site.py, the editable install is out of reach.
    path = os.pathsep.join([str(installed), str(Path(pytest.__file__).parents[1])])
    script = "import sys, redisnav_api.app, redisnav.cli; sys.modules['torch'] = None; redisnav.cli.main()"
    command = [sys.executable, "-S", "-c", script, "demo", "--json"]
    reply = json.loads(subprocess.check_output(command, env=environment(docs, PYTHONPATH=path), cwd=tmp_path))
    assert reply["results"][0]["page_id"] == "guides/workers"


def test_mypy_finds_a_wrong_option_in_a_program_that_uses_the_wheel(installed, tmp_path):
    # In an environment's site-packages, where mypy reads a package only if it has py.typed.
    venv.create(tmp_path / "env")
    packages = next(tmp_path.glob("env/lib/*/site-packages"))
    shutil.copytree(installed, packages, dirs_exist_ok=True)
    for name in ("pydantic", "pydantic_core"):
        (packages / name).symlink_to(Path(import_module(name).__file__).parent)
    (tmp_path / "program.py").write_text(USERS_PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "--python-executable", "env/bin/python", "program.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    found = re.findall(r"^program\.py:(\d+): error: .*\[([\w-]+)\]$", output, re.MULTILINE)
    lines = enumerate(USERS_PROGRAM.splitlines(), start=1)
    assert found == [(str(number), line.partition("  # ")[2]) for number, line in lines if "  # " in line], output


@pytest.mark.parametrize("arguments", [["--help"], ["command", "copy"]])
def test_help_and_lookup_load_no_model(sample, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "redisnav", *arguments]
    imported = subprocess.run(command, env=environment(sample), capture_output=True, text=True, check=True).stderr
    assert " redisnav.cli\n" in imported
    slow = ("onnxruntime", "tokenizers", "torch", "openai", "fastapi", "httpx2", "pypi_simple", "griffe")
    if "command" in arguments:
        slow += ("numpy", "filelock", "bs4", "anyio", "redisnav.navigator", "redisnav.ingest.ingester")
    assert [name for name in slow if f" {name}\n" in imported] == []
