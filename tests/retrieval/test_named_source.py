import pytest

from redisnav.retrieval.named_source import SourceNames
from support import page, page_ids

SOURCES = ["", "flask@3.0.3", "requests@2.32.3", "npm/@vue/core@3.5.0"]


@pytest.mark.parametrize(
    ("text", "sources", "rest"),
    [
        ("flask upload a file", {"flask@3.0.3"}, "upload a file"),
        ("Flask: upload a file", {"flask@3.0.3"}, "upload a file"),
        ("In Flask, upload a file", {"flask@3.0.3"}, "upload a file"),
        ("upload a file with flask", {"flask@3.0.3"}, "upload a file"),
        ("watch a value using @vue/core", {"npm/@vue/core@3.5.0"}, "watch a value"),
        ("flask blueprints", {"flask@3.0.3"}, None),
        ("flask behind a proxy with requests", {"flask@3.0.3", "requests@2.32.3"}, None),
        ("log all requests that fail", set(), None),
        ("flask.g in a thread", {"flask@3.0.3"}, None),
        ("log in with flask-login", set(), None),
    ],
)
def test_where_a_word_counts_as_the_name_of_a_source(text, sources, rest):
    names = SourceNames(SOURCES)
    assert (names.named_in(text).certain, names.without_name(text)) == (sources, rest or text)


def test_an_indirect_dependency_is_certainly_meant_only_as_code():
    names = SourceNames(SOURCES, ["npm/send@1.0.0", "pyjwt@2.0"])
    assert names.named_in("send a file")[:2] == (set(), {"npm/send@1.0.0"})
    assert names.named_in("leeway of jwt.decode").certain == {"pyjwt@2.0"}
    assert names.named_in("it broke", modules=["send"]).certain == {"npm/send@1.0.0"}


def test_the_named_source_wins_among_equal_answers(docs):
    for name in ("kettle", "toaster"):
        docs.put_pages([page("cleaning", "Unplug it, and wipe it with a damp cloth.")], name=f"{name}@1.0")
    for name in ("kettle", "toaster"):
        hits = docs.search(f"{name} wipe it clean").results
        assert hits[0].page_id == f"{name}@1.0:cleaning"


def test_another_library_stays_in_the_question(docs):
    docs.put_pages([page("a", "Keep the data in PostgreSQL."), page("b", "Keep the data in a text file.")], name="shop")
    docs.put_pages([page("c", "Create a table.")], name="postgres")
    assert page_ids(docs.search("keep the data in postgres", source="shop"))[0] == "shop:a"
