import pytest

from redisnav import Command, InvalidInput
from redisnav.retrieval.pasted import message_of
from redisnav.text.markdown.names import names_in
from redisnav.text.markdown.sections import heading_text
from support import page, page_ids

FRAMES = "".join(
    f'  File "/srv/app/module{n}.py", line {n}, in handler{n}\n    return step{n}(request)\n' for n in range(200)
)
LOG = "".join(f"2026-03-01T10:00:{n % 60:02} INFO served request{chr(97 + n % 26)}{n} quickly\n" for n in range(150))
PAGES = {
    "while": "Repeats a block as long as a test holds.",
    "this": "The current object.",
    "WHERE": "Keeps the rows that match.",
    "Managers": "The `with` statement closes the file.",
    "Options": "`maxRetryDelayMs` is 500 unless set.",
    "Late trucks": "A truck may wait at the gate, with a delay.",
    "Chaining": "The `?.` operator stops at null.",
    "Fallbacks": "The `??` operator gives a fallback, and `||` does too.",
    "Net weight": "The net weight leaves out the box.",
    "안내 하나": "창고에서 설정을 변경합니다.",
    "안내 둘": "소포를 저울에 올립니다.",
    **{f"{name} client": f"Install the {name} client, then connect." for name in ("C", "C++", "C#", "F#", ".NET")},
}
ASKED = {
    "WHERE": "WHERE",
    "while": "while",
    "this": "this",
    "with": "Managers",
    "what does `with` do?": "Managers",
    "max retry delay": "Options",
    "?.": "Chaining",
    "what does ?? do": "Fallbacks",
    "`||`": "Fallbacks",
    ".NET": ".NET client",
    "C++": "C++ client",
    "C# client": "C# client",
    "설정": "안내 하나",
}


def test_keywords_signs_camel_case_and_korean_find_their_page(docs):
    docs.put_pages(page(f"p{number}", text, title) for number, (title, text) in enumerate(PAGES.items()))
    assert {query: docs.search(query).results[0].title for query in ASKED} == ASKED


@pytest.mark.parametrize(
    "pasted",
    [
        f"Traceback (most recent call last):\n{FRAMES}ServerError: ERR_QUEUE_FULL",
        "Error: ERR_QUEUE_FULL\n" + "".join(f"    at step{n} (/srv/app/file{n}.js:{n}:7)\n" for n in range(300)),
        f"{LOG}2026-03-01T10:03:00 ERROR cannot add: ERR_QUEUE_FULL\n{LOG}".replace("\n", "\r\n"),
    ],
    ids=["python", "node", "log"],
)
def test_a_long_paste_is_searched_by_its_message(sample, pasted):
    assert 10_000 < len(pasted) <= 20_000
    assert sample.search(pasted).results[0].id == "operate/troubleshooting#err_queue_full~0"


def test_next_call_never_repeats_a_long_query(sample):
    reply = sample.search("why does the oven burn my sourdough " * 400, path="guides")
    assert len(reply.next_call.model_dump_json()) < 300


def test_ordinary_lines_are_all_kept():
    assert message_of(question := "My worker died.\nHow do I get its jobs back?") == question


def test_null_and_empty_arguments_are_not_given(sample):
    nothing = {"limit": None, "rerank": None, "explain": "", "also": [], "path": "", "max_tokens": None}
    assert sample.call("search", {"query": "dead letters", **nothing}) == sample.search("dead letters")
    for empty in ("", [], None):
        assert sample.search_chunks("dead letters", empty) == sample.search_chunks("dead letters")
    with pytest.raises(InvalidInput, match="query"):
        sample.call("search", {"query": None})


def test_an_empty_source_is_still_the_unnamed_one(docs):
    docs.put_pages([page("a", "Pumps.")])
    docs.put_pages([page("b", "Pumps.")], name="other")
    assert page_ids(docs.search("pumps", source="", limit=2)) == ["a"]


def test_a_list_may_come_as_its_json_text(sample):
    wanted = {"commands/copy", "operate/security"}
    assert set(page_ids(sample.search_chunks("jobs", '["commands/copy", "operate/security"]', limit=20))) == wanted
    assert (
        sample.search("jobs", also="heartbeat") == sample.search("jobs", also='["heartbeat"]') != sample.search("jobs")
    )


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("`--frozen`, `-f`", ["--frozen", "-f"]),
        ("--output FILE", ["--output"]),
        ("[`cache-dir`](#cache-dir) {#cache-dir}", ["cache-dir"]),
        ("pump sync", ["pump sync"]),
        ("PUMP_HOME", ["PUMP_HOME"]),
        ("watchEffect(source)", ["watchEffect"]),
        ("`<scrape_config>`", ["<scrape_config>"]),
        ("Examples", []),
        ("how to start", []),
        ("Using `pump sync` in CI", []),
        ("Step-by-step", []),
        ("1.2.3", []),
    ],
)
def test_which_headings_name_one_thing(heading, names):
    assert names_in(heading, heading_text(heading)) == names


def test_a_heading_that_names_one_thing_is_found_first_by_that_name(docs):
    reference = "## pump sync\n\n### Usage\n\nUpdates the valves.\n\n"
    reference += "## `--frozen`\n\nChanges nothing.\n\n## PUMP_HOME\n\nA folder."
    chatter = "Run pump sync with `--frozen`, as pump sync --frozen reads PUMP_HOME. PUMP_HOME is frozen in sync."
    docs.put_pages([page("reference", reference), *(page(f"guide{n}", chatter, "Frozen pump sync") for n in range(4))])
    for name, anchor in (("pump sync", "usage"), ("--frozen", "--frozen"), ("PUMP_HOME", "pump_home")):
        assert docs.search(name).results[0].id == f"reference#{anchor}~0"
        assert [(command.name, command.page_id) for command in docs.get_command(name).results] == [(name, "reference")]
    assert docs.get_command("--frozen").results[0].summary == "Changes nothing."
    assert docs.read("pump sync").text == "## pump sync\n\n### Usage\n\nUpdates the valves."


def test_names_that_differ_in_case_are_two_commands(docs):
    both = [Command(name="Request", anchor="class"), Command(name="request", anchor="proxy")]
    docs.put_pages([page("api", "## Class\n\nThe class.\n\n## Proxy\n\nThe current one.", commands=both)])
    for name, other in (("request", "Request"), ("Request", "request")):
        assert [command.id for command in docs.get_command(name).results] == [name, other]
    assert docs.search("request").results[0].id == "api#proxy~0"
    assert docs.search("Request").results[0].id == "api#class~0"
    assert docs.read("REQUEST").page_id == "api" and docs.check().ok


def test_get_command_sees_every_source(docs):
    for number in range(23):
        docs.put_pages([page("get", "Gets.", commands=[Command(name="GET")])], name=f"v{number}")
    assert len(docs.get_command("get").results) == 23
