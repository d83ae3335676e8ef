import random
import re

import pytest
from tokenizers import Tokenizer

from redisnav import Command, Conflict, InvalidInput, NotFound, Page
from redisnav.models.hub import download, load_tokenizer
from redisnav.models.tokens import count_tokens
from support import SAMPLE_URL, page

ROWS = [f"| option-{number} | The meaning of option number {number}, at some length. |" for number in range(80)]
TABLE = "\n".join(["## Options\n", "| Name | Meaning |", "|---|---|", *ROWS])


def parts(docs, identifier, max_tokens):
    reply = docs.read(identifier, max_tokens=max_tokens)
    yield reply
    while reply.next_cursor:
        yield (reply := docs.read(identifier, max_tokens=max_tokens, cursor=reply.next_cursor))


def test_a_page_comes_with_its_outline_and_links(sample):
    reply = sample.read("guides/retries")
    assert "## Backoff\n\nThe delay doubles" in reply.text
    assert [heading.id for heading in reply.outline] == ["guides/retries#backoff", "guides/retries#dead-letters"]
    assert [(link.page_id, link.title) for link in reply.links] == [
        ("commands/job.fail", "JOB.FAIL"),
        ("commands/copy", "COPY"),
    ]


def test_a_section_includes_its_subsections_and_no_more(docs):
    docs.put_pages([page("p", "Intro.\n\n## A\n\n### A1\n\nInner.\n\n## B\n\nOther.")])
    reply = docs.read("p#a")
    assert (reply.text, reply.previous, reply.next) == ("## A\n\n### A1\n\nInner.", "p#~0", "p#b~0")
    assert docs.read("p#").text == "Intro."


@pytest.mark.parametrize(
    "identifier", ["Guides/Retries/", "guides/retries.md", "guides/failures", f"{SAMPLE_URL}guides/retries/"]
)
def test_a_page_is_found_by_its_path_its_old_path_or_its_url(sample, identifier):
    assert sample.read(f"{identifier}#backoff").id == "guides/retries#backoff"


@pytest.mark.parametrize(
    ("identifier", "advice"),
    [
        ("guides/retrys", "guides/retries"),
        ("guides/retries#nope", "#backoff"),
        ("guides/retries#backoff~7", "1 chunks"),
    ],
)
def test_an_unknown_id_says_what_would_work(sample, identifier, advice):
    with pytest.raises(NotFound, match=advice):
        sample.read(identifier)


@pytest.mark.parametrize("max_tokens", [220, 600])
def test_a_long_table_is_read_in_parts_that_each_have_its_header(docs, max_tokens):
    docs.put_pages([page("table", TABLE)])
    replies = list(parts(docs, "table", max_tokens))
    assert len(replies) > 2
    assert all("| Name | Meaning |\n|---|---|" in reply.text for reply in replies)
    assert all(reply.tokens() <= max_tokens for reply in replies)
    assert [line for reply in replies for line in reply.text.split("\n") if "option-" in line] == ROWS


def test_a_cursor_is_refused_once_the_page_has_changed(docs):
    docs.put_pages([page("table", TABLE)])
    cursor = docs.read("table", max_tokens=400).next_cursor
    docs.put_pages([page("table", f"New.\n\n{TABLE}")])
    with pytest.raises(Conflict, match="changed"):
        docs.read("table", cursor=cursor)
    with pytest.raises(InvalidInput, match="next_cursor"):
        docs.read("table", cursor="2")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search", {"query": "how do I retry a job", "explain": True, "limit": 5}),
        ("search", {"query": "What does JOB.ADD do?", "limit": 5}),
        ("find_pages", {"query": "jobs"}),
        ("search_chunks", {"query": "quantum weather"}),
        ("get_command", {"name": "job.add"}),
        ("read", {"id": "guides/quickstart"}),
        ("text_search_chunks", {"query": "job"}),
        ("research", {"question": "How do I retry a job?"}),
    ],
)
def test_the_budget_binds_the_whole_reply_and_drops_no_id(open_sample, tool, arguments):
    docs = open_sample(tools=[tool])
    with pytest.raises(InvalidInput, match="minimum is") as refusal:
        docs.call(tool, {**arguments, "max_tokens": 5})
    minimum = int(re.search(r"minimum is (\d+)", str(refusal.value))[1])
    all_ids = [result.id for result in getattr(docs.call(tool, arguments), "results", [])]
    gpt2 = Tokenizer.from_file(download("openai-community/gpt2", "tokenizer.json"))
    # A run's id is random, and so is the number of its tokens.
    for budget in (minimum + (25 if tool == "research" else 0), minimum + 40, minimum + 150, 2 * minimum + 50):
        reply = docs.call(tool, {**arguments, "max_tokens": budget})
        assert max(len(gpt2.encode(form)) for form in (reply.model_dump_json(), reply.as_text())) <= budget
        assert [result.id for result in getattr(reply, "results", [])] == all_ids


def test_a_shortened_passage_is_valid_markdown_and_says_so(docs):
    docs.put_pages([page("code", "Run this:\n\n```sh\n" + "echo a line of the script\n" * 30 + "```")])
    [hit] = docs.search("script", max_tokens=160).results
    assert hit.truncated
    assert hit.text.count("```") == 2


def test_a_long_syntax_does_not_push_the_passage_out(docs):
    command = Command(name="WIDE", syntax="WIDE " + "[OPTION value] " * 200, since="2.0")
    docs.put_pages([page("wide", "It does many things.", commands=[command])])
    [hit] = docs.search("What does WIDE do?", max_tokens=200).results
    assert (hit.text, hit.command) == ("It does many things.", {"name": "WIDE", "since": "2.0"})


def test_tokens_counted_in_parts_are_those_of_the_whole_text():
    tokenizer, chance = load_tokenizer("openai-community/gpt2"), random.Random(0)
    parts = ["it's", "'ll", "x2", "é", "日本", '":"', "https://a.io/b_c#d~0", "\\n", "{", "])", "_", "7", "`", " word"]
    for _ in range(300):
        text = "".join(chance.choices(parts, k=12))
        assert count_tokens(text) == len(tokenizer.encode(text, add_special_tokens=False)), text


def test_a_budget_bounds_characters_too():
    assert count_tokens("-" * 8000) == 2000


def test_headings_without_text_are_read_too(docs):
    docs.put_pages([page("p", "Intro.\n\n## Not in production"), Page(path="empty", title="", markdown="")])
    assert (docs.read("p").text, docs.read("p#not-in-production").text) == (
        "Intro.\n\n## Not in production",
        "## Not in production",
    )
    with pytest.raises(InvalidInput, match="minimum"):
        docs.read("empty", max_tokens=5)


def test_arguments_that_are_no_object_are_explained(sample):
    assert sample.dispatch("search", ["abc"]).startswith("Error (invalid_input)")
