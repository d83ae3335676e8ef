"""One word for one thing."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]
SHARED_NAMES = {
    "Listing",  # a source's pages, and the arguments of the tools that list records
}


def test_no_two_public_classes_share_a_name():
    files_of = defaultdict(list)
    for file in (file for package in ("redisnav", "api") for file in (ROOT / package).rglob("*.py")):
        for node in ast.parse(file.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                files_of[node.name].append(str(file.relative_to(ROOT)))
    assert "Navigator" in files_of
    assert {name: files for name, files in files_of.items() if files[1:] and name not in SHARED_NAMES} == {}
