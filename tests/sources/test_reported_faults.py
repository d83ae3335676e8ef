"""Faults that users of similar tools report. Each folder in `cases/` is one kind."""

import gzip
import re
from pathlib import Path

import pytest
from fake_site import running_site
from source_kit import read, write
from starlette.responses import Response

from redisnav.config.settings import Settings
from redisnav.errors import RedisnavError

CASES = Path(__file__).parent / "cases"
TWO_LINES = "cd depot\nmake all\n```"
ROWSPAN = "| Starter | north | 5 |\n| Starter | south | 8 |\n| Team | north | 50 |"
SHOWN = {
    "code-lines/html/chroma-ln.html": [f"```sh\n{TWO_LINES}"],
    "code-lines/html/div-lines.html": [f"```\n{TWO_LINES}"],
    "code-lines/html/span-lines.html": [f"```\n{TWO_LINES}"],
    "code-lines/html/doxygen.html": ["```\n#include <depot.h>\nif (ready) {\n    send(*box, *label);\n}\n```"],
    "code-lines/md/br-in-md.md": [f"```\n{TWO_LINES}"],
    "code-without-pre/code-pre.html": [f"```\n{TWO_LINES}"],
    "collapsed-content/faq.html": ["## Can I cancel a parcel?\n\nYes, until", "weight limit?\n\nThirty kilograms."],
    "collapsed-content/tabs.html": ["**Linux**\n\nUnpack the tar file.\n\n**Windows**\n\nRun the setup wizard."],
    "collapsed-content/wrap.html": ["The depot moves in May."],
    "collapsed-content/inline-button.html": ["Press Save draft to keep it, never Publish.", "> Style guide, rule 4"],
    "collapsed-content/icons.html": [
        "| Single sign-on | No | Yes |\n| Audit | No | Yes |",
        "[x] Sealed\n- [ ] Insured",
    ],
    "content-taken-for-chrome/aside-note.html": ["Deleting a depot cannot be undone."],
    "content-taken-for-chrome/form-wrap.html": ["The agent listens on port 7410."],
    "content-taken-for-chrome/toc-class.html": ["Body text inside a wrapper."],
    "mdx-component-attributes/create.mdx": [
        "`weight_grams` (integer, required): How heavy the parcel is.",
        "`dry_run` (query, boolean, default: false): Checks",
        "`X-Depot-Key` (header, string, required)",
        "`tracking_code` (string): Printed on the label.",
    ],
    "mdx-component-attributes/neighbours.mdx": [
        *("**npm** Run the first", "**pnpm** Run the second", "**Linux** Keep", "**Windows** Use"),
        "## Purge (Deprecated)",
        "```sh\nparcel purge --older-than 30d\n```",
        "**[Refunds](/refunds)**\n\nMoney returns within nine days.",
        "- `retries` (number, default: 3): How often to try again",
        "**2.1**\n\nMarch release\n\nLabels are smaller.",
        "**Weigh it** Put it on the scale.",
    ],
    "superscript/html/sizes.html": ["2^32 jobs", "is 10^-6.", "30 (note [1](#n1)) seconds", "5^2.", "log_2 n steps"],
    "superscript/html/math.html": ["The delay is 2^8 ms, and the share is 1/4 of the pool."],
    "superscript/md/sizes.md": ["at most 2^32 jobs, and the error rate is 10^-6."],
    "superscript/mdx/sizes.mdx": ["at most 2^32 jobs."],
    **{f"table-rowspan/{kind}/limits.{kind}": [ROWSPAN] for kind in ("html", "md", "mdx")},
}


def markdown_of(file):
    [page] = read(file).pages.values()
    return page.markdown


@pytest.mark.parametrize("file", SHOWN)
def test_what_the_reader_sees_is_kept(file):
    markdown = markdown_of(CASES / file)
    assert [part for part in SHOWN[file] if part not in markdown] == [], markdown


@pytest.mark.parametrize("name", ["prose-tags.md", "select.md", "types.md"])
def test_prose_that_mentions_a_tag_is_left_alone(name):
    file = CASES / "angle-brackets-in-prose" / name
    assert markdown_of(file) == file.read_text().strip().replace("&amp;", "&")


@pytest.mark.parametrize("suffix", ["md", "mdx"])
@pytest.mark.parametrize(
    "text",
    [
        "Wrap it in <style> and </style> tags.",
        "Open with <table> here.\n\n## Next\n\nClose with </table> there.",
        "A <pre> keeps spaces.\n\nSo does <code> sometimes.\n\nEnd with </code> and </pre> in turn.",
        "<script> tags go first.\n\n## Keys\n\nEnd with </script> as usual.",
        'Add <script src="a.js"> first.\n\n## Keys\n\nThen </script> ends it.',
        "Start with <!-- to hide.\n\n## Keys\n\nEnd with --> to show.",
        "Use an <iframe> or an <svg> there.\n\nNever </iframe> or </svg> alone.",
        "Take Map<A> and Set<S>, then Queue<Q>.",
    ],
)
def test_other_mentions_are_left_alone(tmp_path, suffix, text):
    assert markdown_of(write(tmp_path, {f"a.{suffix}": text}) / f"a.{suffix}") == text


@pytest.mark.parametrize("suffix", ["md", "mdx", "html"])
@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("<p>x<sup>n+1</sup>, H<sub>2</sub>O, the 1<sup>st</sup></p>", "x^(n+1), H_2 O, the 1st"),
        ("<p>Mode<sup>beta</sup> and Acme<sup>®</sup></p>", "Mode (beta) and Acme®"),
        ("<p><math><msqrt><mi>x</mi></msqrt><mo>+</mo><msub><mi>a</mi><mn>1</mn></msub></math></p>", "sqrt(x)+ a_1"),
        (
            '<table><tr><th>A</th><th>B</th></tr><tr><td>1</td><td rowspan="0">z</td></tr><tr><td>2</td></tr></table>',
            "| A | B |\n| --- | --- |\n| 1 | z |\n| 2 | z |",
        ),
        (
            '<table><tr><th colspan="2" rowspan="2">A</th><th>B</th></tr><tr><td>1</td></tr></table>',
            "| A |  | B |\n| --- | --- | --- |\n| A |  | 1 |",
        ),
        (
            "<table><tr><th>Use</th></tr><tr><td><pre>a\n  b</pre></td></tr></table>",
            "**Use**\n\n```\na\n  b\n```",
        ),
        ("<pre>a<br/>b</pre>", "```\na\nb\n```"),
        (
            '<h3 id="uv-run--frozen"><a href="#uv-run--frozen"><code>--frozen</code></a></h3>\n\n'
            '<dl><dt id="x"><code>--cache-dir</code> <i>dir</i></dt><dd><p>Where.</p>\n<p>Or not.</p></dd></dl>',
            "### `--frozen` {#uv-run--frozen}\n\n**`--cache-dir` dir**\n\nWhere.\n\nOr not.",
        ),
    ],
)
def test_html_reads_the_same_in_a_page_in_markdown_and_in_mdx(tmp_path, suffix, markup, markdown):
    assert markdown_of(write(tmp_path, {f"a.{suffix}": markup}) / f"a.{suffix}") == markdown


@pytest.mark.parametrize(
    "code",
    [
        '<span class="line">a</span>\n<span class="line"></span>\n<span class="line">  b</span>',
        '<div class="line">a</div><div class="line"><br></div><div class="line">  b</div>',
        '<span class="line">a</span><br><span class="line"></span><br><span class="line">  b</span>',
        "<ol><li>a</li><li></li><li>&nbsp;&nbsp;b</li></ol>",
        '<span class="linenos">1</span>a\n<span class="linenos">2</span>\n<span class="linenos">3</span>  b',
        '<code><table><tr><td class="gutter">1\n2\n3</td><td>a\n\n  b</td></tr></table></code>',
        '<button>Copy</button><span style="user-select: none">1</span>a\n\n  b',
    ],
)
def test_each_highlighter_s_lines_are_kept_without_their_numbers(tmp_path, code):
    assert markdown_of(write(tmp_path, {"a.html": f"<pre>{code}</pre>"}) / "a.html") == "```\na\n\n  b\n```"


@pytest.fixture(scope="module")
def site():
    with running_site() as running:
        yield running


@pytest.fixture
def crawl(site, tmp_path):
    """Serves a folder as a plain file server does, with no charset in its headers, and reads it."""

    def crawl(folder, path="/"):
        site.reset()
        for file in filter(Path.is_file, (CASES / folder).rglob("*")):
            body, kind = file.read_bytes(), {".html": "text/html", ".xml": "text/xml"}.get(file.suffix, "text/plain")
            unpack, pack = (gzip.decompress, gzip.compress) if file.suffix == ".gz" else (bytes, bytes)
            answer = Response(pack(unpack(body).replace(b"http://127.0.0.1:8765", site.url.encode())))
            answer.headers["content-type"] = kind
            name = f"/{file.relative_to(CASES / folder)}"
            site.routes |= {name: answer, name.removesuffix("index.html"): answer}
        return read(site.url + path, Settings(home=tmp_path))

    return crawl


@pytest.mark.parametrize(
    ("folder", "path", "pages"),
    [
        ("web-llms-dead-links", "/", {"start"}),
        ("web-llms-full/alone", "/llms-full.txt", {"llms-full"}),
        ("web-llms-full/with-index", "/llms-full.txt", {"llms-full"}),
        ("web-llms-hides-sitemap/curated", "/", {"start", "limits", "refunds", "labels"}),
        ("web-llms-hides-sitemap/curated", "/llms.txt", {"start"}),
        ("web-llms-hides-sitemap/bundles", "/", {"start", "limits"}),
        ("web-llms-hides-sitemap/bundles", "/llms.txt", {"llms-full"}),
        ("web-meta-refresh/start", "/", {"stable", "stable/setup"}),
        ("web-meta-refresh/moved", "/", {"index", "new"}),
        ("web-text-sitemap/plain", "/", {"index", "one", "two"}),
        ("web-text-sitemap/plain", "/sitemap.txt", {"index", "one", "two"}),
        ("web-text-sitemap/packed", "/", {"index", "one"}),
    ],
)
def test_a_site_gives_all_its_pages_and_no_others(crawl, folder, path, pages):
    reading = crawl(folder, path)
    assert (set(reading.pages), reading.errors) == (pages, {})


def test_a_page_that_only_redirects_is_an_alias(crawl):
    assert crawl("web-meta-refresh/moved").pages["new"].aliases == ("old",)


def test_links_start_at_a_page_s_base(crawl):
    for reading in (crawl("web-base-href"), read(CASES / "web-base-href")):
        assert reading.pages["guide/deep/start"].links == {"ref/limits.html": "ref/limits"}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("zh", "gbk"), ("sj", "cp932"), ("ja", "cp932"), ("fr", "cp1252"), ("ru", "cp1251"), ("nometa", "utf-8")],
)
def test_encodings_are_read_as_browsers_read_them(crawl, name, encoding):
    written = (CASES / "web-charset-supersets" / f"{name}.html").read_text(encoding)
    assert re.search("<p>(.*)</p>", written)[1] in crawl("web-charset-supersets").pages[name].markdown


def test_a_page_that_is_not_in_its_encoding_fails(site, tmp_path):
    site.routes = {"/": Response("<p>Le dépôt</p>".encode("cp1252"), media_type="text/html; charset=utf-8")}
    with pytest.raises(RedisnavError, match="not utf-8 text"):
        read(site.url, Settings(home=tmp_path))


def test_a_page_that_scripts_would_fill_is_named(crawl):
    [error] = crawl("web-script-shell/after").errors.values()
    assert "no text until its scripts" in str(error)


@pytest.mark.parametrize("body", ["<main></main>", "<nav>Home</nav><main></main><script src='count.js'></script>", ""])
def test_a_page_that_its_author_has_emptied_is_empty(tmp_path, body):
    assert markdown_of(write(tmp_path, {"a.html": f"<title>A</title><body>{body}"}) / "a.html") == ""
