"""Outsize input is handled or refused by a stated limit, through loading, sectioning and splitting."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from source_kit import write

# A process of its own, so that the caps on memory and processor time bind nothing else.
CAPPED_READER = """
import json, resource, sys
from source_kit import passages, read
from redisnav.errors import InvalidInput
from redisnav.config.settings import Settings
import redisnav.sources.sites.readers

held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 400_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
outcomes = {}
for name, (origin, file_bytes) in json.load(sys.stdin).items():
    try:
        reading = read(origin, Settings(limits={"file_bytes": file_bytes}))
        sizes = [len(piece) for page in reading.pages.values() for piece in passages(page)]
        problems = [*map(str, reading.errors.values()), *reading.listing.skipped.values()]
        outcomes[name] = " ".join(problems) or ("handled" if 0 < max(sizes) <= 1000 else "cut badly")
    except InvalidInput as error:
        outcomes[name] = str(error)
print(json.dumps(outcomes))
"""
ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
SUBSTITUTION_BOMB = "".join(f".. |a{n}| replace:: {f'|a{n + 1}| ' * 9}\n" for n in range(12)) + ".. |a12| replace:: x"
MKDOCS, HUGO = {"mkdocs.yml": ""}, {"hugo.toml": ""}
CASES = {
    "a 100 MB file": ({"a.md": ""}, "over the size limit of 2,000,000 bytes"),
    "a 5 MB line": ({"a.md": "word " * 1_000_000}, "over the size limit of 2,000,000 bytes"),
    "a 5 MB line, limit raised": ({"a.md": "x" * 5_000_000}, "handled"),
    "10,000 nested lists": ({"a.md": "- " * 10_000 + "deep"}, "handled"),
    "400 indented lists": ({"a.md": "".join(f"{'  ' * n}- x\n" for n in range(400))}, "handled"),
    "10,000 nested HTML lists": ({"a.html": "<ul><li>" * 10_000 + "deep"}, "deeper than the limit"),
    "200,000 HTML tags": ({"a.html": "<p>a" * 200_000}, "limit of 100,000 tags"),
    "10,000 nested quotes": ({"a.md": ">" * 10_000 + " deep"}, "handled"),
    "10,000 nested components": ({"a.mdx": "<Note>" * 10_000 + "</Note>" * 10_000}, "past the limit"),
    "10,000 nested shortcodes": (HUGO | {"a.md": "{{<note>}}" * 10_000 + "{{</note>}}" * 10_000}, "past the limit"),
    "a table of 300,000 cells": (
        {"a.md": "|a" * 100 + "\n" + "|-" * 100 + "\n" + ("|a" * 100 + "\n") * 3000},
        "tokens",
    ),
    "an HTML cell 100,000,000 columns wide": ({"a.html": '<table><tr><td colspan="100000000">a</table>'}, "handled"),
    "an alias bomb in front matter": ({"a.md": f"---\n{ALIAS_BOMB}---\nText"}, "aliases expand past the limit"),
    "an alias bomb in a configuration": ({"mkdocs.yml": ALIAS_BOMB}, "aliases expand past the limit"),
    "a cycle of embeds": (HUGO | {"a.md": '{{< embed-md "a.md" >}}'}, "cycle: a.md → a.md"),
    "a cycle of snippets": (MKDOCS | {"a.md": '--8<-- "b.md"', "b.md": '--8<-- "./a.md"'}, "a.md → b.md → a.md"),
    "a cycle of partials": ({"a.mdx": "import A from './a.mdx'\n\n<A />"}, "cycle: a.mdx → a.mdx"),
    "includes that multiply": (
        MKDOCS | {"a.md": '--8<-- "0"'} | {str(n): f'--8<-- "{n + 1}"\n' * 9 for n in range(12)},
        "limit of 200 includes",
    ),
    "large includes": (MKDOCS | {"a.md": '--8<-- "b"\n' * 150, "b": "x" * 1_900_000}, "includes are over the limit"),
    "100,000 tags in Markdown": ({"a.md": "<b>a</b> " * 60_000}, "limit of 100,000 tags"),
    "10,000 nested tags in Markdown": ({"a.md": "<div>" * 10_000 + "a" + "</div>" * 10_000}, "deeper than the limit"),
    "1,000 nested MyST directives": ({"conf.py": "", "index.md": ":::{note}\n" * 1000}, "deeper than the limit"),
    "a bomb of substitutions": ({"a.rst": f"|a0|\n\n{SUBSTITUTION_BOMB}"}, "limit"),
    "a long link used often": ({"a.md": "[a] " * 50_000 + "\n\n[a]: " + "x" * 100_000}, "past the limit"),
    "a long value used often": (
        {"a.mdx": f"---\na: {'x' * 500_000}\n---\n" + "{frontMatter.a}" * 50_000},
        "past the limit",
    ),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the cap on memory needs Linux")
    jobs = {}
    for name, (files, _) in CASES.items():
        jobs[name] = str(write(tmp_path_factory.mktemp("limits"), files)), 6_000_000 if "raised" in name else 2_000_000
    with Path(jobs["a 100 MB file"][0], "a.md").open("wb") as file:
        file.truncate(100_000_000)
    command = [sys.executable, "-c", CAPPED_READER]
    done = subprocess.run(command, input=json.dumps(jobs), cwd=Path(__file__).parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", CASES)
def test_outsize_input_is_handled_or_refused_by_name(outcomes, name):
    assert CASES[name][1] in outcomes[name]
