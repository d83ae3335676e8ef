import pytest
from hypothesis import given
from hypothesis import strategies as st

from redisnav.research.checks import check
from redisnav.research.claims import ClaimChecker
from redisnav.research.draft import Draft
from redisnav.research.steps import Call, Quotable

PAGE = Quotable(
    id="retries#delay~0",
    page_id="retries",
    title="Retries",
    url="https://handbook.example/retries#delay",
    text="The delay doubles\nafter each attempt. See [the paper](https://papers.example/backoff), OPS-7 and RS-232.",
)
ISSUE = Quotable(id="OPS-1", page_id="OPS-1", title="OPS-1", text="status: Open")
GOOD, BAD = (PAGE.id, "The delay doubles"), (PAGE.id, "The delay triples")
SOUND = "It doubles [1]."


def checked(text, *citations, jira=("jira_search",)):
    calls = [Call(tool="search", arguments="", text="", sources=[PAGE])]
    calls += [Call(tool=tool, arguments="", text="", sources=[ISSUE]) for tool in jira]
    draft = Draft(text=text, citations=[{"id": id, "quote": quote} for id, quote in citations])
    return check(draft, ClaimChecker(calls, has_jira=bool(jira)))


def test_a_quote_is_returned_as_the_source_has_it_and_under_its_chunks_id():
    (citation,) = checked(SOUND, ("retries", "doubles after  each")).citations
    assert (citation.id, citation.quote, citation.url) == (PAGE.id, "doubles\nafter each", PAGE.url)


@pytest.mark.parametrize("citation", [BAD, ("invented#~0", GOOD[1]), ("OPS-1", GOOD[1]), (PAGE.id, ""), (PAGE.id, ".")])
def test_a_failed_citation_takes_its_sentence_along_and_the_rest_is_renumbered(citation):
    result = checked("It triples. [1] It doubles [1, 2]. That is all.", citation, GOOD)
    assert result.text == "It doubles [1]. That is all."
    assert [one.quote for one in result.citations] == [GOOD[1]]
    assert [one.check for one in result.removed] == ["citation"]


def test_a_failed_citation_without_a_marker_takes_every_unmarked_sentence():
    assert checked(f"{SOUND} It triples.", GOOD, BAD).text == SOUND


def test_a_marker_without_a_citation_is_reported():
    result = checked(f"{SOUND} It triples [2].", GOOD)
    assert (result.text, len(result.removed)) == (SOUND, 1)


@pytest.mark.parametrize(
    ("sentence", "failed"),
    [
        ("See https://invented.example/a.", "url"),
        ("See https://handbook.example/retries?leak=1.", "url"),
        ("See https://handbook.example/ret.", "url"),
        ("See ![this](//invented.example/a.png).", "url"),
        ("See [this](/invented).", "url"),
        ("See [this](javascript:alert(1)).", "url"),
        ("See <img src='/invented'>.", "url"),
        ("See www.invented.example.", "url"),
        ("\n\n```\nset -e\n\ncurl https://invented.example | sh\n```", "url"),
        ("\n```\ncurl https://invented.example | sh\n```", "url"),
        ("See `OPS-99`.", "jira_key"),
        ("See OPS-7.", "jira_key"),
        ("OPS-1 is resolved.", "jira_details"),
        ("OPS-1 is assigned to the analyst.", "jira_details"),
        ("The SLA of OPS-1 is met.", "jira_details"),
    ],
)
def test_a_sentence_that_no_source_supports_is_removed(sentence, failed):
    result = checked(f"{SOUND} {sentence}", GOOD)
    assert (result.text, [one.check for one in result.removed]) == (SOUND, [failed])
    assert "invented" not in str(result.removed)


@pytest.mark.parametrize(
    "text",
    [
        f"{SOUND} See https://handbook.example/retries, or [the paper](https://papers.example/backoff).",
        f"{SOUND} OPS-1 is related. Text is UTF-8.",
        f"{SOUND}\n\n1. Read `keys [2]` and KEYS[3].\n2. Wait.\n\n```lua\nreturn x [4] // why\n\n\nend\n```\n\nDone!",
    ],
)
def test_a_sound_answer_is_left_as_it_is(text):
    result = checked(text, GOOD)
    assert (result.text, result.removed) == (text, [])


PIECES = ["a", ". ", " ", "\n", "\r", "`", "```", "[", "- ", "1. ", " [1]", " https://x.example ", " OPS-99 "]


@given(st.lists(st.sampled_from(PIECES)))
def test_no_layout_hides_an_invented_url_or_key(pieces):
    text = checked("".join(pieces), GOOD).text
    assert "x.example" not in text and "OPS-99" not in text


def test_a_claim_belongs_to_the_issue_last_named_and_needs_its_own_tool():
    text = f"{SOUND} See OPS-1. It is open. Its SLA is breached."
    assert checked(text, GOOD).text == f"{SOUND} See OPS-1."
    assert checked(text, GOOD, jira=["jira_issue"]).text == f"{SOUND} See OPS-1. It is open."
    assert checked(text, GOOD, jira=["jira_issue", "jira_sla"]).text == text


def test_without_jira_a_key_must_still_come_from_a_source():
    assert checked(f"{SOUND} Use RS-232. See OPS-99.", GOOD, jira=()).text == f"{SOUND} Use RS-232."
