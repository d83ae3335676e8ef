"""Where a Mac differs: its disk ignores letter case, and tools keep their files in Library. Both are stood in."""

import warnings
import zipfile
from pathlib import Path

from redisnav.ecosystems import archives
from redisnav.ecosystems.project_files import ProjectFiles
from redisnav.ecosystems.python import index_setup
from redisnav.ecosystems.python.environments import find_environment
from redisnav.ecosystems.reach import Reach
from redisnav.text.files import rule_matches
from support import write_files


def test_a_member_never_gets_the_text_of_its_namesake_nor_spoils_the_archive(tmp_path, monkeypatch):
    members = [
        ("Client.py", "first"),
        ("client.py", "namesake"),
        ("BUILD", "a file"),
        ("build/deep/notes.md", "below a namesake"),
        ("docs/guide.md", "old"),
        ("DOCS", "a folder's namesake"),
        ("docs/guide.md", "new"),
    ]
    with zipfile.ZipFile(tmp_path / "a.whl", "w") as wheel, warnings.catch_warnings(action="ignore"):
        for name, text in members:
            wheel.writestr(name, text)
    folder, join = tmp_path / "unpacked", Path.__truediv__
    with monkeypatch.context() as patch:
        patch.setattr(Path, "__truediv__", lambda path, name: join(path, name.lower()))
        archives.unpack(tmp_path / "a.whl", folder)
    files = {file.relative_to(folder).as_posix(): file.read_text() for file in folder.rglob("*") if file.is_file()}
    assert files == {"client.py": "first", "build": "a file", "docs/guide.md": "new"}


def test_another_spelling_of_a_path_escapes_no_rule():
    assert rule_matches("internal/**", "INTERNAL/Plan.MD") and rule_matches("Internal/plan.md", "internal/plan")
    assert not rule_matches("internal/**", "external/plan.md")


def test_the_index_in_a_macs_own_pip_file_is_used(tmp_path, monkeypatch):
    write_files(tmp_path, {"Library/Application Support/pip/pip.conf": "[global]\nindex-url = https://ours.example/s"})
    monkeypatch.setattr(
        index_setup, "_MACHINES_PIP_FILES", [f"{tmp_path}{one}" for one in index_setup._MACHINES_PIP_FILES]
    )
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for variable in ("PIP_CONFIG_FILE", "PIP_INDEX_URL", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(variable, raising=False)
    assert index_setup._pip_options()["index-url"] == "https://ours.example/s"


def test_pdms_environment_and_the_standard_library_of_a_framework_python_are_found(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    framework = tmp_path / "Cellar/python@3.12/3.12.8/Frameworks/Python.framework/Versions/3.12"
    library = ("os.py", "encodings/__init__.py", "importlib/__init__.py")
    write_files(framework, {"bin/python3.12": "", **{f"lib/python3.12/{name}": "" for name in library}})
    environment = tmp_path / "Library/Application Support/pdm/venvs/shop-3.12"
    settings = f"home = {tmp_path}/opt/python@3.12/bin\nversion = 3.12.8\n"
    write_files(environment, {"pyvenv.cfg": settings, "lib/python3.12/site-packages/a.py": "", "bin/activate": ""})
    (environment / "bin/python").symlink_to(framework / "bin/python3.12")
    project = write_files(tmp_path / "shop", {".pdm-python": str(environment / "bin/python")})
    found = find_environment(project, ProjectFiles(Reach(project)))
    assert (found.folder, found.standard_library) == (environment, framework / "lib/python3.12")
