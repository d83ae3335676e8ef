"""A filter that matches no page is explained, and tells nothing of closed pages."""

import pytest

from redisnav import Access
from support import page


@pytest.mark.parametrize("tool", ["search", "find_pages", "search_chunks"])
@pytest.mark.parametrize(("path", "meant"), [("guide", "guides"), ("retries", "guides/retries")])
def test_a_wrong_path_gets_a_suggestion(sample, tool, path, meant):
    reply = sample.call(tool, {"query": "backoff", "path": path})
    assert f"Similar paths: {meant}" in reply.notices["nothing_in_scope"]


def test_a_right_path_gets_no_notice_and_a_wrong_tag_gets_one(sample):
    assert sample.search("???", path="guides").notices == {}
    assert sample.search("backoff", path="guides", tag="nope").notices["nothing_in_scope"].endswith("that filter.")


def test_a_closed_path_reads_like_an_absent_one(docs):
    docs.put_pages([page("open", "Text.")])
    paths = ("layoffs", "layoff")
    absent = [docs.search("text", path=path) for path in paths]
    docs.put_pages([page("layoffs/plan", "Text.", access=Access(groups=["hr"]))])
    assert [docs.search("text", path=path) for path in paths] == absent
    assert "nothing_in_scope" in absent[0].notices
