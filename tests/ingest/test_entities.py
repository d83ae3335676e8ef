import pytest

from redisnav import Access, Caller, InvalidInput, NotFound
from support import ROOT, page, write_files

SCHEMA = ROOT / "examples" / "error_codes" / "errors.yaml"
TOOLS = ["get_error", "filter_errors", "text_search_errors", "vector_search_errors", "errors_of_page"]
RECORDS = [
    {"code": "E-1.0", "page_id": "a", "severity": ["fatal", "disk"], "status": 507, "message": "The disk is full."},
    {"code": "E|2}", "page_id": "a", "severity": "warning", "message": "The password has expired."},
    {"code": "E3", "page_id": "b", "severity": "fatal", "message": "The network is unreachable."},
]


@pytest.fixture
def loaded(open_docs):
    docs = open_docs(tools=TOOLS)
    docs.put_pages([page("a", "Page A."), page("b", "Page B.")])
    assert docs.load_entity(SCHEMA, RECORDS) == 3
    return docs


def ids(docs, tool, caller=Caller(), **arguments):  # noqa: B008
    return [record.id for record in docs.call(tool, arguments, caller=caller).results]


def test_a_schema_gives_its_five_tools(loaded):
    assert {tool["function"]["name"] for tool in loaded.openai_tools()} == set(TOOLS)
    [record] = loaded.call("get_error", {"id": "e-1.0"}).results
    assert record.fields == {"code": "E-1.0", "severity": "fatal,disk", "status": "507", "message": "The disk is full."}
    assert ids(loaded, "get_error", id="E|2}") == ids(loaded, "text_search_errors", query="passwords") == ["E|2}"]
    assert set(ids(loaded, "filter_errors", severity="FATAL")) == {"E-1.0", "E3"}
    assert ids(loaded, "vector_search_errors", query="no storage space left")[0] == "E-1.0"
    assert ids(loaded, "errors_of_page", page_id="b") == ["E3"]


def test_a_listing_is_paged(loaded):
    first = loaded.call("filter_errors", {"limit": 2})
    rest = ids(loaded, "filter_errors", offset=first.next_offset)
    assert sorted([record.id for record in first.results] + rest) == sorted(record["code"] for record in RECORDS)


def test_only_listed_tools_are_exposed(loaded, open_docs):
    with pytest.raises(NotFound, match="The tools are: search, "):
        open_docs().call("get_error", {"id": "E3"})
    with pytest.raises(NotFound, match="get_error"):
        loaded.call("search", {"query": "disk"})


def test_built_in_entities_have_the_same_tools(open_sample):
    docs = open_sample(tools=["filter_commands", "get_chunk", "commands_of_page"])
    assert set(ids(docs, "filter_commands", group="queue")) == {"COPY", "QUEUE INFO"}
    assert ids(docs, "commands_of_page", page_id="commands/copy") == ["COPY"]
    assert ids(docs, "get_chunk", id="operate/security#tls~0") == ["operate/security#tls~0"]


def test_a_record_follows_its_page(loaded):
    loaded.put_pages([page("b", "Page B.", access=Access(groups=["ops"]))])
    assert "E3" not in ids(loaded, "filter_errors")
    assert "E3" in ids(loaded, "filter_errors", Caller(groups=["ops"]))
    loaded.delete_page("b")
    assert "E3" not in ids(loaded, "filter_errors", Caller(groups=["ops"]))
    loaded.put_pages([page("b", "Page B is back.")])
    assert ids(loaded, "get_error", id="E3") == ["E3"]


def test_a_load_replaces_the_records_and_an_unload_removes_them(loaded, client):
    loaded.load_entity(SCHEMA, RECORDS[2:])
    assert ids(loaded, "filter_errors") == ["E3"]
    assert loaded.check().ok
    loaded.unload_entity("errors")
    assert loaded.openai_tools() == client.keys(f"{loaded.settings.namespace}:error*") == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", 'code,page_id,message\nE9,a,"Full, really"\n'),
        ("excel.csv", "\ufeffError list;;\r\n;;\r\nCode;Page ID;Message\r\nE9;a;Full, really\r\n;;\r\n"),
        ("lines.jsonl", '\ufeff{"code": "E9", "page_id": "a", "message": "Full, really", "status": null}\r\n\r\n'),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_records(loaded, tmp_path, name, content):
    loaded.load_entity(SCHEMA, write_files(tmp_path, {name: content}) / name)
    assert [record.fields for record in loaded.call("filter_errors", {}).results] == [
        {"code": "E9", "message": "Full, really"}
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"page_id": "nowhere"}, "no page has the id 'nowhere'"),
        ({"code": ""}, "it has no code"),
        ({"code": "E-1.0"}, "same code"),
        ({"status": "1,5"}, "must be a number"),
        ({"readers": "everyone"}, "the schema has no readers"),
    ],
)
def test_a_wrong_record_is_named_and_nothing_is_loaded(loaded, change, cause):
    with pytest.raises(InvalidInput, match=f"Record 2: .*{cause}"):
        loaded.load_entity(SCHEMA, [RECORDS[0], {**RECORDS[1], **change}])
    assert len(ids(loaded, "filter_errors")) == 3


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("name: errors", "name: pages", "words of your own"),
        ("prefix: error", "prefix: lock", "words of your own"),
        ("name: severity", "name: policy", "reserved"),
        ("type: numeric", "type: geo", "use tag, text"),
        ("index:", "indx:", "not a RedisVL schema"),
    ],
)
def test_a_wrong_schema_is_refused_by_its_cause(loaded, tmp_path, old, new, cause):
    write_files(tmp_path, {"schema.yaml": SCHEMA.read_text().replace(old, new)})
    with pytest.raises(InvalidInput, match=cause):
        loaded.load_entity(tmp_path / "schema.yaml", [])


@pytest.mark.parametrize(
    ("content", "cause"), [("code,page_id\n", "no records"), ("code,page_id\nE9,a", "nothing to search")]
)
def test_a_file_that_has_lost_its_content_replaces_nothing(loaded, tmp_path, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        loaded.load_entity(SCHEMA, write_files(tmp_path, {"e.csv": content}) / "e.csv")
    assert len(ids(loaded, "filter_errors")) == 3
