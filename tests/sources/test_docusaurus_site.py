import pytest
from source_kit import anchors, passages, read, write


def site(root, files, docs_options=""):
    config = f"""export default {{
      // url: 'https://old.example.com',
      url: 'https://example.com', baseUrl: "/p/",
      presets: [['classic', {{ blog: {{ routeBasePath: 'news' }}, docs: {{ {docs_options} }} }}]],
    }}"""
    return read(write(root, {"docusaurus.config.ts": config, **{f"docs/{name}": text for name, text in files.items()}}))


@pytest.mark.parametrize(
    ("file", "front", "path"),
    [
        ("01-guide/2_setup.md", "", "docs/guide/setup"),
        ("guide/1.2-notes.md", "", "docs/guide/1.2-notes"),
        ("01-guide/02-a.md", "parse_number_prefixes: false", "docs/01-guide/02-a"),
        ("guide/a.mdx", "id: named", "docs/guide/named"),
        ("guide/a.mdx", "id: named\nslug: ../moved", "docs/moved"),
        ("guide/a.mdx", "slug: /", "docs"),
        ("guide/README.md", "id: named", "docs/guide"),
        ("guide/Guide.md", "", "docs/guide"),
    ],
)
def test_paths_follow_slugs_ids_and_number_prefixes(tmp_path, file, front, path):
    assert site(tmp_path, {file: f"---\n{front}\n---\nText"}).urls == {path: f"https://example.com/p/{path}"}


def test_the_route_and_the_released_version_are_honoured(tmp_path):
    assert list(site(tmp_path, {"next.md": "x"}, "routeBasePath: '/'").pages) == ["next"]
    write(tmp_path, {"versions.json": '["2.0", "1.0"]', "versioned_docs/version-2.0/a.md": "x"})
    assert list(site(tmp_path, {}).pages) == ["docs/a"]
    assert list(site(tmp_path, {}, "lastVersion: 'current'").pages) == ["docs/next"]


def test_links_by_file_and_by_url_reach_the_page(tmp_path):
    reading = site(tmp_path, {"g/a.md": "[1](./01-b.md) [2](b#x) [3](/docs/g/b) [4](g/01-b.md)", "g/01-b.md": "x"})
    assert list(reading.pages["docs/g/a"].links.values()) == ["docs/g/b"] * 4


@pytest.mark.parametrize(
    ("mdx", "markdown"),
    [
        ("import {\n  A,\n} from 'a';\nimport B from './b'\n\nText", "Text"),
        ("export const A = () => {\n  const b = '}';\n\n  return <b>it's</b>;\n};\n\nText", "Text"),
        ("export const a = (\n\nText", "Text"),
        ("```mdx-code-block\nimport A from 'a';\n<A>\n```\n\nText\n\n```mdx-code-block\n</A>\n```", "Text"),
        (":::tip[Be quick]\nText\n:::\n\n::::danger\nMore\n::::", "**Tip: Be quick**\n\nText\n\n**Danger:**\n\nMore"),
        ('<Tabs v={[{a: ">"}]}>\n  <TabItem value="a" label="A">\n    Text\n  </TabItem>\n</Tabs>', "**A**\n\nText"),
        ('<Link to="/a">Go</Link> <b style={{a: 1}}>on</b>{/* don\'t */}{" "}now', "[Go](/a) **on** now"),
        ('<CodeBlock language="js">{`a = {};\n\nb = <c/>;`}</CodeBlock>', "```js\na = {};\n\nb = <c/>;\n```"),
        ("<details>\n  <summary>Why</summary>\n  <div>\n    So.\n  </div>\n</details>", "**Why**\n\nSo."),
        ("---\nproduct: Kite\n---\n{frontMatter.product} {list.map((a) => <A a={a} />)}\\{x\\}", "Kite {x}"),
        ('```js title="a.js" {1}\n// highlight-next-line\nlet a;\n```', "**a.js**\n\n```js\nlet a;\n```"),
        ("Text\n\n    indented prose", "Text\n\nindented prose"),
    ],
)
def test_mdx_becomes_markdown(tmp_path, mdx, markdown):
    assert site(tmp_path, {"a.mdx": mdx}).pages["docs/a"].markdown == markdown


@pytest.mark.parametrize(
    "text",
    [
        "```jsx\nimport A from 'a';\n\n<A>{b}</A>\n:::note\n```",
        "You may\nimport data from a file, or\nexport it.",
        "List<T> on /users/{id}, `<A b={c} />`, a < b and <https://example.com>",
    ],
)
def test_code_and_prose_that_look_like_mdx_are_left_alone(tmp_path, text):
    assert site(tmp_path, {"a.mdx": text}).pages["docs/a"].markdown == text


def test_two_fences_side_by_side_stay_balanced_in_every_passage(tmp_path):
    fences = [f"```{language}\n" + f"{language}()\n" * 30 + "```" for language in ("js", "ts")]
    tabs = "".join(f'<TabItem value="tab">\n{fence}\n</TabItem>' for fence in fences)
    pieces = passages(site(tmp_path, {"a.mdx": "\n".join(fences) + f"\n<Tabs>{tabs}</Tabs>"}).pages["docs/a"], 80)
    assert all(piece.count("```") % 2 == 0 for piece in pieces)
    assert sum(piece.count("()") for piece in pieces) == 120


def test_headings_keep_their_own_anchors(tmp_path):
    mdx = '## A {#one}\n\n## B {/* #two */}\n\n<Heading as="h2" id={"three"}>C</Heading>\n\n## `d()` <Badge />'
    assert anchors(site(tmp_path, {"a.mdx": mdx}).pages["docs/a"]) == ["one", "two", "three", "d"]


def test_partials_and_raw_files_are_included(tmp_path):
    files = {
        "a.mdx": "import P from './_parts/p.mdx';\n\n<P name=\"Kite\" />",
        "_parts/p.mdx": "import Code from '!!raw-loader!./c.js';\n\nUse {props.name}.\n\n<CodeBlock>{Code}</CodeBlock>",
        "_parts/c.js": "let a = <b>{c}</b>;\n",
    }
    pages = site(tmp_path, files).pages
    assert list(pages) == ["docs/a"]
    assert pages["docs/a"].markdown == "Use Kite.\n\n```\nlet a = <b>{c}</b>;\n```"
