import pytest

from redisnav import Access, Caller, InvalidInput, Page
from redisnav.evaluation.golden import GoldenQuestion, read_golden
from redisnav.evaluation.page_map import PageMap
from redisnav.records import ANONYMOUS
from support import SAMPLE_URL

EXPECTED = [
    GoldenQuestion(id="1", group="task", question="Why, and how?", primary=["a/b", "7"], related=["c"]),
    GoldenQuestion(id="2", question="Nothing answers this"),
]


def read(folder, name, text):
    (folder / name).write_text(text, newline="")
    return read_golden([folder / name])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "q.jsonl",
            '{"id": 1, "group": "task", "question": "Why, and how?", "primary": ["a/b", 7], "related": "c"}\n\n'
            '{"id": "2", "group": null, "question": "Nothing answers this", "primary": [], "note": "mine"}',
        ),
        (
            "q.yaml",
            "- {id: 1, group: task, question: 'Why, and how?', primary: [a/b, 7], related: c}\n"
            "- id: 2\n  question: Nothing answers this\n  primary:\n",
        ),
        ("q.csv", 'id,group,question,primary,related\n1,task,"Why, and how?",a/b; 7,c\n2,,Nothing answers this,,\n'),
        (
            "q.csv",
            "\ufeffOur questions\r\nID;Group;Question;Primary;Related\r\n"
            "1;task;Why, and how?;['a/b', '7'];c\r\n;;;;\r\n2;;Nothing answers this;[]\r\n",
        ),
        (
            "q.tsv",
            'id\tgroup\tquestion\tprimary\trelated\n1\ttask\tWhy, and how?\t"a/b\n7"\tc\n2\t\tNothing answers this',
        ),
    ],
)
def test_every_format_gives_the_same_questions(tmp_path, name, text):
    assert read(tmp_path, name, text) == EXPECTED


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("q.jsonl", "", "holds no questions"),
        ("q.jsonl", '{"question": "a"}', "question 1: it has no field primary"),
        ("q.jsonl", '{"question": "a", "primary": [], "relatd": ["b"]}', "field relatd but not related"),
        ("q.jsonl", '{"question": " ", "primary": []}', "question 1: its field question is missing or empty"),
        ("q.jsonl", '{"question": "a", "primary": [{"page": "b"}]}', "primary.0: "),
        ("q.jsonl", '{"id": 1, "question": "a", "primary": []}' * 2, "question 2: its id, 1, is also"),
        ("q.csv", "question,answer\na,b", "no header row has the columns question, primary"),
        ("q.csv", "question,primary,primary\na,b,c", "two columns are named primary"),
        ("q.csv", 'question,primary\n"a,b\nc,d\n', "line 3: unexpected end of data"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(tmp_path, name, text)


def test_groups_that_differ_only_in_case_are_one(tmp_path):
    questions = read(tmp_path, "q.csv", '"question";"primary";"group"\na;x;Hard\nb;x;hard')
    assert [question.group for question in questions] == ["Hard", "Hard"]


def test_a_question_without_an_id_keeps_its_own_when_others_are_added(tmp_path):
    before = read(tmp_path, "q.csv", "question,primary\nb,x")
    assert read(tmp_path, "q.csv", "question,primary\na,x\nb,x")[1] == before[0]


@pytest.mark.parametrize(
    "reference",
    [
        "guides/retries",
        "guides/retries#backoff~0",
        "guides/retries#no-such-section",
        "/Guides/Retries/",
        "./guides/retries.md",
        "guides/retries/index.html",
        "/docs/guides/retries/?tab=python",
        "guides/failures",
        f"{SAMPLE_URL}guides/failures/",
        f"{SAMPLE_URL}guides/retries/#backoff",
        "http://www.tidewheel.example/docs/guides/retries.html?from=search",
        "https://staging.example/guides/retries",
    ],
)
def test_any_way_to_name_a_page_maps_to_its_id(sample, reference):
    assert PageMap(sample, ANONYMOUS, ["https://staging.example/"]).resolve(reference) == ("guides/retries", "")


@pytest.mark.parametrize("reference", ["https://elsewhere.example/docs/guides/retries", "other/guides/retries", "#"])
def test_a_lookalike_from_elsewhere_is_no_page(sample, reference):
    page_id, problem = PageMap(sample, ANONYMOUS).resolve(reference)
    assert problem
    assert page_id not in ("guides/retries", "index")


def test_an_unknown_label_is_reported_with_near_matches_and_counts_as_a_miss(run, saved):
    question = GoldenQuestion(id="q", question="Retries?", primary=["guides/retry", f"{SAMPLE_URL}guides/workers/"])
    result = run(saved(q=["guides/workers", "guides/retries"]), questions=[question])
    assert result.summary.overall.scores["recall@5"] == 0.5
    assert "q: guides/retry: No page has the id 'guides/retry'. Similar ids: guides/retries" in result.report


def test_a_run_scores_what_its_user_gets_and_names_no_closed_page(run, docs):
    pay = Page(path="hr/salaries", title="Salaries", markdown="Salary bands.", access=Access(groups=("hr",)))
    docs.put_pages([pay, Page(path="hr/holidays", title="Holidays", markdown="Days off.")])
    questions = [GoldenQuestion(id="q", question="What are the salary bands?", primary=["hr/salaries"])]
    assert run("search", docs=docs, questions=questions, caller=Caller(groups="hr")).summary.overall.scores["MRR"] == 1
    assert run("search", docs=docs, questions=questions).summary.overall.scores["recall@10"] == 0
    assert "salaries" not in PageMap(docs, ANONYMOUS).resolve("hr/salary").problem
