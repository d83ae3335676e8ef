import pytest
from source_kit import anchors, read, write


def site(root, files, config="", **options):
    docs = {f"docs/{name}": text for name, text in files.items()}
    return read(write(root, {"mkdocs.yml": f"site_url: https://example.com/p/\n{config}", **docs}), **options)


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ('!!! warning "Data loss"\n\n    Gone.\n\nAfter', "**Warning: Data loss**\n\nGone.\n\nAfter"),
        ("???+ note inline end\n\tTabbed.\nAfter", "**Note:**\n\nTabbed.\n\nAfter"),
        ('=== "A"\n\n    !!! tip\n\n        ``` sh\n        ls\n        ```', "**A**\n\n**Tip:**\n\n```sh\nls\n```"),
        ("1.  Step\n\n    !!! note\n        Inner", "1.  Step\n\n    **Note:**\n\n    Inner"),
        ("`term`\n\n:   !!! note\n\n        Meaning", "`term`\n\n**Note:**\n\nMeaning"),
        ("/// warning | Hot\nText\n///", "**Warning: Hot**\n\nText"),
        ("Claim[^1].\n\n  [^1]:\n    Proof", "Claim (note 1).\n\n**Note 1:**\nProof"),
        ('[Go](a.md){ .md-button } ![x](x.png){: width="3" }\n{ .card }', "[Go](a.md) ![x](x.png)"),
        (":material-clock:{ .lg } Fast :octicons-check-16: 12:30:45", "Fast ✓ 12:30:45"),
        ("++ctrl+c++ ==hot== {--old--}{++new++} C++ and C++ a == b", "Ctrl+C hot new C++ and C++ a == b"),
        ("See [`Client`][pkg.Client], `#!py x` and a[0][1].", "See `Client`, `x` and a[0][1]."),
        ('``` { .py title="app.py" hl_lines="1" }\nx\n```', "**app.py**\n\n```py\nx\n```"),
        ("<figure>\n    <figcaption>Cap</figcaption>\n</figure>", "Cap"),
        ("::: pkg.Client\n    options:\n      members: true", "`pkg.Client`"),
    ],
)
def test_extensions_become_markdown(tmp_path, markup, markdown):
    assert site(tmp_path, {"a.md": markup}).pages["a"].markdown.strip() == markdown


@pytest.mark.parametrize(
    "text",
    [
        '```md\n!!! note\n\n    ``` sh\n    ls\n    ```\n\n    === "Tab"\n```',
        "Write `!!! note`, `{ .card }` or `:material-check:`.",
        r"$\sum_{k=0}^{n}$ and $$f(x){a=b}$$ on /users/{id}",
    ],
)
def test_quoted_markup_and_mathematics_are_left_alone(tmp_path, text):
    assert site(tmp_path, {"a.md": text}).pages["a"].markdown == text


def test_anchors_are_those_of_python_markdown(tmp_path):
    files = {"a.md": '## A & B\n## A & B\n## Шаг\n## :material-check: Done\n## C { data-toc-label="c" #own }'}
    assert anchors(site(tmp_path, files).pages["a"]) == ["a-b", "a-b_1", "_1", "done", "own"]
    unicode_slugs = "markdown_extensions:\n- toc:\n    slugify: !!python/object/apply:pymdownx.slugs.slugify {}"
    assert anchors(site(tmp_path, files, unicode_slugs).pages["a"])[2] == "шаг"


def test_urls_follow_the_configuration(tmp_path):
    files = {"README.md": "[G](g/README.md)", "g/README.md": "x", "g/Use.md": "x"}
    reading = site(tmp_path, files)
    root = "https://example.com/p/"
    assert reading.urls == {"index": root, "g": f"{root}g/", "g/use": f"{root}g/Use/"}
    assert reading.pages["index"].links == {"g/README.md": "g/index"}
    assert site(tmp_path, files, "use_directory_urls: false").urls["g/use"] == f"{root}g/Use.html"


def test_exclusions_drafts_and_redirects_come_from_the_configuration(tmp_path):
    config = "exclude_docs: |\n  old/\ndraft_docs: plan.md\nplugins:\n  redirects:\n    redirect_maps: {was.md: a.md}"
    reading = site(tmp_path, dict.fromkeys(["a.md", "old/b.md", "plan.md", "index.md", "README.md"], "x"), config)
    assert set(reading.pages) == {"a", "index"}
    assert reading.pages["a"].aliases == ("was",)


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ('```py\n--8<-- "app.py"\n```', "```py\none\ntwo\nthree\n```"),
        ('- Item\n\n    --8<-- "app.py:main"', "- Item\n\n    two"),
        ('--8<-- "app.py:3:"', "two\nthree"),
        ("--8<--\napp.py:1:1\n; app.py\napp.py:main\n--8<--", "one\n\ntwo"),
        (';--8<-- "app.py"', '--8<-- "app.py"'),
        ('A\n\n--8<-- "../secret.txt"', "A"),
    ],
)
def test_snippets_are_included(tmp_path, markup, markdown):
    write(tmp_path, {"site/app.py": "one\n# --8<-- [start:main]\ntwo\n# --8<-- [end:main]\nthree\n", "secret.txt": "S"})
    assert site(tmp_path / "site", {"a.md": markup}).pages["a"].markdown == markdown


def test_an_edit_to_a_hidden_snippet_changes_its_page_s_stamp(tmp_path):
    before = site(tmp_path, {"a.md": '--8<-- "docs/.part.md"', ".part.md": "Old"})
    assert before.stamps != site(tmp_path, {".part.md": "New"}).stamps


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("{* ../src/app.py hl[1] *}", "```python\none\ntwo\nthree\n```"),
        ("{* src/app.py ln[1,3:3] *}", "```python\none\nthree\n```"),
        ("```py\n{!> src/app.py[ln:2-3] !}\n```", "```py\ntwo\nthree\n```"),
    ],
)
def test_code_is_included_as_fastapi_writes_it(tmp_path, markup, markdown):
    write(tmp_path, {"src/app.py": "one\ntwo\nthree\n"})
    assert site(tmp_path, {"a.md": markup}).pages["a"].markdown == markdown


def test_nav_titles_a_page_that_has_no_title_of_its_own(tmp_path):
    nav = "nav:\n- Start here: a.md\n- Short: b.md\n- Guides:\n  - g/index.md"
    pages = site(tmp_path, {"a.md": "Text", "b.md": "# In full", "g/index.md": "Text"}, nav).pages
    assert [page.title for page in pages.values()] == ["Start here", "In full", "Guides"]
