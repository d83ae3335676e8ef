"""Which dependencies an npm package passes on or inherits from. It only scans the text, to be quick."""

import re
from collections.abc import Iterator
from pathlib import Path

from redisnav.ecosystems.code import read_code, walk
from redisnav.ecosystems.npm.api.typescript_entries import imported_name
from redisnav.ecosystems.npm.metadata import manifest_of
from redisnav.ecosystems.project_files import table

_PACKAGE = r"""['"]((?:@[^/'"]+/)?[^./'"][^/'"]*)"""
_EXPORT_FROM = re.compile(rf"""\nexport (?:type )?(?:\*[^'"\n]*|\{{[^{{}}]*\}} ?)from {_PACKAGE}""")
_IMPORT = re.compile(rf"""\nimport ([^'";]*?)(?:from |= require\(){_PACKAGE}""")
_EXPORT_LIST = re.compile(r"\nexport (?:(?:type )?\{([^{}]*)\}(?! ?from)|(?:default|=) ([\w$]+))")
_HEAD = re.compile(r"\b(?:class|interface) \w(?:[^{;]|\{\}){0,2000}")
_TYPE_ARGUMENTS = re.compile(r"<(?:=>|[^<>])*>")


def borrowed_packages(package: Path) -> dict[str, str]:
    """Each with its range of versions. `package` is the folder that has the manifest."""
    manifest = manifest_of(package)
    declared = table(manifest, "peerDependencies") | table(manifest, "dependencies")
    files = walk(package, (".d.ts", ".d.mts", ".d.cts")) if declared else ()
    used = {
        name for file in files if "node_modules/" not in file for name in _in_file("\n" + read_code(package / file))
    }
    return {name: str(versions) for name, versions in declared.items() if imported_name(name) in used}


def _in_file(text: str) -> Iterator[str]:
    yield from _EXPORT_FROM.findall(text)
    if imports := _IMPORT.findall(text):
        listed = " ".join(names or name for names, name in _EXPORT_LIST.findall(text))
        wanted = {*re.findall(r"[\w$]+", listed), *_bases(text)} - {"as", "type"}
        yield from (name for bound, name in imports if not wanted.isdisjoint(re.findall(r"[\w$]+", bound)))


def _bases(text: str) -> Iterator[str]:
    for head in _HEAD.findall(text):
        while (bare := _TYPE_ARGUMENTS.sub("", head)) != head:
            head = bare
        extended = re.search(r"(?s)\bextends\s(.*?)(\bimplements\b|$)", head)
        yield from re.findall(r"(?:^|,)\s*([\w$]+)", extended[1]) if extended else ()
