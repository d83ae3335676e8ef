"""What a search's reply holds, and what it spends its budget on."""

import json
from statistics import fmean

import pytest

from redisnav import Access, Caller, InvalidInput
from redisnav.evaluation.golden import read_golden
from redisnav.research.quotes import find_quote
from redisnav.retrieval.results import SearchReply
from standins.gateway import AccessGateway
from support import ROOT, SAMPLE_URL, environment, page, page_ids, run_cli

SPANS = ROOT / "benchmarks/golden/sample-spans.jsonl"
VAGUE = "My video export takes ten minutes, and two machines end up doing it"


def text_of(reply):
    return "\n".join(passage.text for hit in reply.results for passage in hit.passages())


@pytest.mark.parametrize(("options", "floor"), [(["--max-tokens", 500], 0.75), (["--also", "also"], 0.95)])
def test_answer_floor_on_the_sample(sample, tmp_path, options, floor):
    result = run_cli(environment(sample), "eval", SPANS, "--out", tmp_path, "--fail-under", floor, *options)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_pages_further_passages_are_in_more_and_can_be_read(sample):
    reply = sample.search("What is the longest wait between retries, and where do jobs go after the last attempt?")
    hit = next(hit for hit in reply.results if hit.page_id == "guides/retries")
    assert {"guides/retries#backoff~0", "guides/retries#dead-letters~0"} <= {one.id for one in hit.passages()}
    assert len(set(page_ids(reply))) == len(reply.results) <= 5
    for passage in hit.more:
        assert hit.url_of(passage) == sample.read(passage.id).url
        assert passage.id in reply.as_text() and passage.id in reply.given_ids()


def test_what_is_beside_the_point_is_left_out_unless_a_limit_asks_for_pages(sample):
    reply = sample.search("How do I restore a snapshot?")
    assert page_ids(reply) == ["operate/backups"]
    assert len(sample.search("How do I restore a snapshot?", limit=5).results) == 5
    assert "more" not in json.loads(sample.search("tls-client-ca", max_tokens=200).model_dump_json())["results"][0]


@pytest.mark.parametrize("budget", [150, 300, 600, 1200])
def test_the_budget_binds_and_the_reply_survives_json(sample, budget):
    reply = sample.search("how are jobs added, taken and acknowledged?", also=["JOB.TAKE lease"], max_tokens=budget)
    assert reply.tokens() <= budget and reply.results[0].text
    assert SearchReply.model_validate_json(reply.model_dump_json()) == reply


def test_link_targets_and_padding_cost_nothing_and_the_quote_still_checks(docs):
    markdown = (
        "Valves are listed in [the catalogue](../parts.md#valves), and by [the maker](https://maker.example/parts).\n\n"
        "| Valve      | Size      |\n|------------|-----------|\n| gate       | 3         |\n\n`[kept](../parts.md)`"
    )
    docs.put_pages([page("a/valves", markdown, links={"../parts.md#valves": "parts"}), page("parts", "Bolts.")])
    hit = docs.search("valve size").results[0]
    assert hit.text == (
        "Valves are listed in the catalogue, and by [the maker](https://maker.example/parts).\n\n"
        "| Valve | Size |\n|---|---|\n| gate | 3 |\n\n`[kept](../parts.md)`"
    )
    assert "(../parts.md#valves)" in (whole := docs.read(hit.id).text)
    assert find_quote(hit.text, whole) and not find_quote(hit.text.replace("gate", "ball"), whole)


def test_repeated_text_is_quoted_once(docs):
    warning = "Always drain the boiler before you open the inspection hatch."
    docs.put_pages(page(name, f"{warning}\n\nThe {name} boiler has its hatch on top.") for name in ("red", "blue"))
    assert text_of(docs.search("drain the boiler hatch")).count(warning) == 1


def test_a_sentence_that_introduces_code_comes_with_it(docs):
    filler = "\n\n".join(f"Remark {number} is about the weather in the mountains in spring." for number in range(60))
    code = "```sh\n" + "".join(f"pump --stage {number}\n" for number in range(25)) + "```"
    docs.put_pages([page("pumps", f"{filler}\n\nTo prime the impeller, run this.\n\nExample:\n\n{code}\n\n{filler}")])
    assert f"Example:\n\n{code}" in text_of(docs.search("prime the impeller example", max_tokens=700))


def test_a_long_table_gives_its_header_and_the_matching_rows(docs):
    rows = "".join(f"| flag{number} | Sets the knob with the number {number}. |\n" for number in range(200))
    docs.put_pages([page("flags", f"| Flag | Meaning |\n|---|---|\n{rows}")])
    hit = docs.search("flag137", max_tokens=220).results[0]
    assert hit.text.startswith("| Flag | Meaning |\n|---|---|\n") and "| flag137 |" in hit.text and hit.truncated
    assert find_quote(hit.text, docs.read(hit.id).text)


def test_a_table_with_one_huge_row_is_not_cut_to_nothing(docs):
    docs.put_pages([page("flags", "| Flag | Meaning |\n|---|---|\n| turbo | " + "very " * 150 + "fast |")])
    assert "| turbo | very" in docs.search("turbo", max_tokens=140).results[0].text


def test_reading_a_passage_names_its_whole_section(docs):
    docs.put_pages([page("p", "## Long\n\n" + "A sentence about pumps. " * 200 + "\n\n## Short\n\nOne line.")])
    part = docs.read("p#long~1")
    assert part.section == "p#long" and "read p#long" in part.as_text()
    assert docs.read("p#short~0").section is docs.read("p#long").section is None


def test_also_chooses_pages_and_passages_and_a_wrong_guess_does_little_harm(sample):
    assert "heartbeat" in text_of(sample.search(VAGUE, also=["extend the lease of a long job"], max_tokens=500))
    wrong = sample.search("how do I restore a backup?", also=["TLS certificate", "cron schedule"], max_tokens=400)
    assert wrong.results[0].url == f"{SAMPLE_URL}operate/backups#restore"
    explained = sample.search(VAGUE, also=["JOB.EXTEND"], explain=True)
    assert any("JOB.EXTEND" in step for step in explained.route)
    assert all(sum(hit.signals.values()) == pytest.approx(hit.score, abs=0.08) for hit in explained.results)


def test_also_on_the_command_line_and_its_limit(sample):
    result = run_cli(environment(sample), "search", VAGUE, "--also", "heartbeat", "--also", "extend a lease", "--json")
    assert json.loads(result.stdout) == json.loads(
        sample.search(VAGUE, also=["heartbeat", "extend a lease"]).model_dump_json()
    )
    with pytest.raises(InvalidInput, match="at most 4"):
        sample.search(VAGUE, also=list("abcde"))


def test_in_a_small_corpus_a_plausible_feature_that_is_missing_is_seldom_sufficient(sample):
    asked = read_golden([ROOT / "benchmarks/golden/sample-near-misses.jsonl"], "also")
    verdicts = {True: [], False: []}
    for golden in asked:
        verdicts[golden.is_answerable] += (
            sample.search(golden.question, also=also).sufficient for also in ([], golden.also)
        )
    assert fmean(verdicts[False]) <= 0.1 and fmean(verdicts[True]) >= 0.65


def test_a_question_that_is_a_pages_title_is_answered_by_it(sample):
    reply = sample.search("Explain “Configuration”")
    assert (page_ids(reply)[0], reply.sufficient) == ("operate/configuration", True)


def test_the_verdict_is_on_the_question_and_not_on_the_hints(sample):
    reply = sample.search("Is there a client library for Elixir?", also=["restore a snapshot", "JOB.ACK"])
    assert not reply.sufficient and "Elixir" in reply.missing and "Elixir" in reply.as_text()


@pytest.mark.parametrize(
    "question", ["How long should I let bread dough rest?", "Why does my React useEffect run twice on mount?"]
)
def test_a_foreign_question_is_off_topic_although_it_shares_some_words(sample, question):
    assert "off_topic" in sample.search(question).notices
    assert sample.research(question).outcome == "not_found"


@pytest.mark.parametrize("question", ["copy frobnicate", "copy a spreadsheet"])
def test_a_word_that_is_a_commands_name_does_not_force_the_verdict(sample, question):
    assert not sample.search(question).sufficient


@pytest.mark.parametrize("closed_by", ["labels", "gateway"])
@pytest.mark.parametrize("tool", ["search", "search_chunks"])
def test_a_word_on_closed_pages_is_like_an_absent_one(open_docs, closed_by, tool):
    secret = [page(f"secret{number}", "The zephyr merger and its pumps.") for number in range(3)]
    with AccessGateway().running() as gateway:
        is_live = closed_by == "gateway"
        docs = open_docs(
            **({"gateway": gateway.settings(), "sources": {"": {"checker": "gateway"}}} if is_live else {})
        )
        closed = secret if is_live else [one.model_copy(update={"access": Access(groups=["board"])}) for one in secret]
        docs.put_pages([page("pumps", "## `PRIME`\n\nPrime the pump.\n\n## Stop\n\nStop the pump."), *closed])
        gateway.allow("pumps", users=["analyst"])

        def judged(word):
            options = {"explain": True} if tool == "search" else {}
            reply = docs.call(tool, {"query": f"PRIME {word}", **options}, caller=Caller(user="analyst"))
            assert "merger" not in reply.model_dump_json()
            return reply.model_dump_json(include={"sufficient", "missing", "next_call", "route"}).replace(word, "_")

        assert judged("zephyr") == judged("quartz")
