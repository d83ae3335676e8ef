"""Real documentation, which is other people's work and so lies beside the checkout."""

import re
from pathlib import Path

import pytest
from source_kit import passages, read

from redisnav.text.markdown.blocks import blocks
from redisnav.text.markdown.code import mask_code

SAMPLES = Path(__file__).parents[2].parent / "shared" / "formats"
DEBRIS = re.compile(
    r"^\s*(?:!!!|\?\?\?|=== |:::|///|:   |import .* from ['\"]|export const )|-8<-|¶|&nbsp;|\]\[|\[\^|\{ ?\.\w|\{/\*"
    r"|:(?:material|octicons|fontawesome)-|</(?!ac:)\w|<\w+ \w+=|\bclassName\b|#/components/",
    re.MULTILINE,
)

pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the samples in ../shared/formats are absent")


@pytest.mark.parametrize(
    ("origin", "format", "pages", "commands"),
    [
        ("mkdocs-material/material", "mkdocs", 28, 0),
        ("mkdocs-material/uv", "mkdocs", 4, 0),
        ("docusaurus-mdx/redux-toolkit", "docusaurus", 20, 0),
        ("docusaurus-mdx/openapi-docs/demo", "docusaurus", 8, 0),
        ("docusaurus-mdx/openapi-docs/template", "docusaurus", 2, 0),
        ("built-html/httpx-mkdocs", None, 5, 0),
        ("built-html/panelsplit-sphinx", None, 4, 11),
        ("atlassian-openapi/confluence-v2.json", None, 213, 212),
        ("atlassian-openapi/confluence-v1-2024-02.json", None, 176, 175),
        ("atlassian-openapi/confluence-v1-2025-12-patched.yaml", None, 129, 128),
    ],
)
def test_a_sample_loads_whole_and_without_debris(origin, format, pages, commands):
    reading = read(SAMPLES / origin, format=format)
    assert not reading.errors
    assert (len(reading.pages), sum(len(page.commands) for page in reading.pages.values())) == (pages, commands)
    for page in reading.pages.values():
        assert not DEBRIS.findall(mask_code(page.markdown)), page.path
        assert "code_block" not in {block.kind for piece in passages(page) for block in blocks(piece)}, page.path
