"""Which of a release's files are its Python code, and what a statement in them defines."""

import re
from pathlib import Path

import tree_sitter_python
from tree_sitter import Language, Node

from redisnav.ecosystems.code import CodeFile, CodeFiles, Definition, Grammar, reason_to_skip, walk
from redisnav.ecosystems.python.api.reading import installed_packages
from redisnav.ecosystems.release import code_folder

# Not `testing`, `test.py`, or a `test` package that holds no tests: those are helpers for users' tests.
_TEST = re.compile(r"(^|/)(_?tests|idle_test)/|^test/|(^|/)(conftest|test_[^/]*|[^/]*_test)\.pyi?$")


def code_files(package: str, folder: Path) -> CodeFiles:
    paths = _by_installed_name(package, folder)
    found = CodeFiles()
    suites = tuple({name.partition("/test/")[0] + "/test/" for name in paths if "/test/test_" in name})
    for name, path in paths.items():
        module = name.rpartition(".")[0].replace("/", ".").removesuffix(".__init__")
        if _TEST.search(name) or name.startswith(suites):
            found.skipped[name] = "test"
        elif reason := reason_to_skip(name.partition("/")[2], path):
            found.skipped[name] = reason
        elif name.endswith(".pyi") and name.removesuffix("i") in paths:
            found.declarations.append(CodeFile(name, path, module, PYTHON))
        else:
            found.files.append(CodeFile(name, path, module, PYTHON))
    return found


def _by_installed_name(package: str, folder: Path) -> dict[str, Path]:
    """An sdist also has scripts and examples, and may keep its packages in src/."""
    root = code_folder(folder)
    is_sdist = (root / "PKG-INFO").exists()
    paths = {}
    for file in walk(root, (".py", ".pyi")):
        paths[re.sub(r"^(src|lib)/", "", file) if is_sdist else file] = root / file
    tops = {name: re.split(r"[/.]", name)[0] for name in paths}
    installed = set(installed_packages(package, set(tops.values()), folder))
    return {name: path for name, path in paths.items() if tops[name] in installed}


def _definition(node: Node) -> Definition | None:
    if node.type == "decorated_definition":
        node = node.child_by_field_name("definition") or node
    elif node.type == "expression_statement":
        node = node.named_child(0) or node
    if node.type in ("function_definition", "class_definition"):
        name = node.child_by_field_name("name")
    elif node.type in ("assignment", "type_alias_statement"):
        name = node.child_by_field_name("left")
    else:
        return None
    text = (name.text or b"").decode().partition("[")[0] if name else ""
    if not text.isidentifier():
        return None
    return Definition(text, node, node.type == "class_definition", node.type == "function_definition")


PYTHON = Grammar("python", Language(tree_sitter_python.language()), _definition)
