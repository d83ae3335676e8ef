import pytest
from source_kit import read, write

from redisnav.errors import InvalidInput, RedisnavError
from redisnav.sources.origins import canonical_origin


@pytest.mark.parametrize(
    "origin", ["confluence:ENG", "https://example.com/docs/", "git@example.com:o/r.git", "ssh://git@example.com/r"]
)
def test_a_remote_origin_is_recorded_as_typed(origin):
    assert canonical_origin(origin) == origin


def test_a_path_is_recorded_in_full(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert canonical_origin("docs/../--guide/") == str(tmp_path.resolve() / "--guide")


@pytest.mark.parametrize(
    "origin",
    [
        "https://reader:hunter2@example.com/r.git",
        "https://hunter2@example.com/docs/",
        "https://reader:hunter2/x@example.com/r.git",
        "ssh://git:hunter2@example.com/r",
        "https://example.com/docs/?token=hunter2",
        "ftp://reader:hunter2@example.com/",
    ],
)
def test_a_url_with_a_secret_is_refused_without_quoting_it(origin):
    with pytest.raises(InvalidInput) as raised:
        canonical_origin(origin)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("origin", ["", "https://", "http://[", "http://a:port/", "ssh://-oProxyCommand=x/r", "a\0b"])
def test_a_malformed_origin_is_refused(origin):
    with pytest.raises(InvalidInput):
        canonical_origin(origin)


def test_a_confluence_origin_goes_to_the_confluence_source():
    with pytest.raises(RedisnavError, match=r"(?i)confluence") as raised:
        read("confluence:ENG")
    assert "folder" not in str(raised.value)


def test_a_folder_is_html_only_if_html_outnumbers_markdown(tmp_path):
    write(tmp_path, {"index.html": "<p>x", "a.md": "x"})
    assert list(read(tmp_path).pages) == ["a"]
    assert list(read(tmp_path, format="html").pages) == ["index"]
    assert list(read(write(tmp_path, {"b.html": "<p>x"})).pages) == ["b", "index"]


@pytest.mark.parametrize(
    ("options", "cause"), [({"format": "website"}, "cannot be read as"), ({"include": "\\"}, "pattern")]
)
def test_options_that_cannot_apply_are_refused(tmp_path, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(tmp_path, **options)
