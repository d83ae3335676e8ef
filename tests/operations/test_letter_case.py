"""A Mac's disk takes names that differ only in letter case for one name. Here that disk is stood in."""

import warnings
import zipfile
from pathlib import Path

from redisnav.ecosystems import archives
from redisnav.text.files import rule_matches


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
    folder, join = tmp_path / "unpacked", Path.joinpath
    with monkeypatch.context() as patch:
        patch.setattr(Path, "joinpath", lambda path, *parts: join(path, *map(str.lower, parts)))
        archives.unpack(tmp_path / "a.whl", folder)
    files = {file.relative_to(folder).as_posix(): file.read_text() for file in folder.rglob("*") if file.is_file()}
    assert files == {"client.py": "first", "build": "a file", "docs/guide.md": "new"}


def test_another_spelling_of_a_path_escapes_no_rule():
    assert rule_matches("internal/**", "INTERNAL/Plan.MD") and rule_matches("Internal/plan.md", "internal/plan")
    assert not rule_matches("internal/**", "external/plan.md")
