import pytest
from source_kit import anchors, read, write

SPHINX = """<html><head><title>API - Kite</title><link rel="canonical" href="https://example.com/api.html"></head>
<body><div class="related">Previous</div><div role="main"><section id="module-kite"><span id="old"></span>
<h1>API<a class="headerlink" href="#module-kite">¶</a></h1>
<dl class="py class"><dt class="sig" id="kite.Line"><em>class </em><span class="descclassname">kite.</span><span
 class="descname">Line</span>(length)<a class="headerlink" href="#kite.Line">¶</a></dt>
<dd><p>Bases: object</p><p>Holds a kite.</p>
<dl class="py method"><dt class="sig" id="kite.Line.__len__"><span class="descname">__len__</span>()</dt>
<dd><p>In metres.</p></dd></dl></dd></dl>
<dl class="std option"><dt class="sig" id="cmdoption-w"><span class="descname">-w</span>, <span
 class="descname">--wind</span></dt><dd><p>Sets the wind.</p></dd></dl>
<section id="id1"><h2>Notes</h2><p>Text</p></section></section></div><footer>Copyright</footer></body></html>"""


def convert(root, body):
    return read(write(root, {"a.html": f"<html><body>{body}</body></html>"})).pages["a"]


def test_sphinx_objects_become_sections_and_commands(tmp_path):
    page = read(write(tmp_path, {"api.html": SPHINX})).pages["api"]
    assert (page.title, page.url) == ("API", "https://example.com/api.html")
    assert anchors(page) == ["module-kite", "kite.Line", "kite.Line.__len__", "cmdoption-w", "id1"]
    assert [(c.name, c.aliases, c.anchor, c.syntax, c.summary, c.group) for c in page.commands] == [
        ("kite.Line", ("Line",), "kite.Line", "class kite.Line(length)", "Holds a kite.", "class"),
        ("kite.Line.__len__", ("Line.__len__",), "kite.Line.__len__", "__len__()", "In metres.", "method"),
        ("-w", ("--wind",), "cmdoption-w", "-w, --wind", "Sets the wind.", "option"),
    ]
    assert not any(debris in page.markdown for debris in ("¶", "Previous", "Copyright"))


def test_mkdocstrings_objects_become_commands(tmp_path):
    body = """<div class="doc-object"><h2 id="kite.fly" class="doc-heading">fly</h2>
    <div class="doc-signature"><pre>fly(high)</pre></div><div class="doc-contents"><p>Flies.</p></div></div>"""
    [command] = convert(tmp_path, body).commands
    assert (command.name, command.aliases, command.syntax, command.summary) == (
        "kite.fly",
        ("fly",),
        "fly(high)",
        "Flies.",
    )


@pytest.mark.parametrize(
    ("body", "markdown"),
    [
        ("<header>Logo</header><nav>Menu</nav><aside>Side</aside><p>Text</p><script>x</script>", "Text"),
        ('<form><div class="toctree-wrapper"><h2>All</h2></div></form><form>Find</form>', "## All"),
        ("<p>Banner</p><main><aside>Footnote</aside></main>", "Footnote"),
        ("<main><article>One</article><article>Two</article></main>", "One\n\nTwo"),
        (
            '<div class="highlight-py"><div><pre><span class="linenos">1</span>a\n  ```</pre></div></div>',
            "````py\na\n  ```\n````",
        ),
        ('<table class="highlighttable"><tr><td>1</td><td class="code"><pre>a</pre></td></tr></table>', "```\na\n```"),
        ('<pre><div class="token-line">a</div><span class="token-line">b<br></span></pre>', "```\na\nb\n```"),
        ("<table><tr><th>A</th></tr><tr><td><pre>a | b</pre></td></tr></table>", "| A |\n| --- |\n| `a \\| b` |"),
        ('<div class="admonition"><p class="admonition-title">Note</p><p>Text</p></div>', "**Note**\n\nText"),
        ("<p># not_a_heading *args</p>", "\\# not_a_heading *args"),
        (
            '<p><a href="a b.html">Go</a> <img alt="Chart" src="data:image/png;base64,AAAA"></p>',
            "[Go](a%20b.html) Chart",
        ),
        ('<h2><a name="x"></a>One</h2><h2 id="y"><a href="#y">Two</a></h2>', "## One {#x}\n\n## Two {#y}"),
        (
            '<div class="tabbed-set"><div class="tabbed-labels"><label>A</label><label>B</label></div>'
            '<div class="tabbed-content"><div class="tabbed-block">a</div>'
            '<div class="tabbed-block">b</div></div></div>',
            "**A**\n\na\n\n**B**\n\nb",
        ),
    ],
)
def test_content_is_kept_and_the_theme_is_not(tmp_path, body, markdown):
    assert convert(tmp_path, body).markdown == markdown


def test_urls_are_those_of_the_files_and_navigation_pages_are_skipped(tmp_path):
    files = dict.fromkeys(["use/index.html", "use/search.html", "search.html", "genindex.html", "_modules/a.html"], "x")
    files |= {"index.html": '<a href="use/">Use</a>', "old.html": '<meta http-equiv="refresh" content="0; url=use/">'}
    reading = read(write(tmp_path, files), base_url="https://example.com/v1")
    assert reading.urls == {
        "index": "https://example.com/v1/",
        "use": "https://example.com/v1/use/",
        "use/search": "https://example.com/v1/use/search.html",
    }
    assert reading.pages["index"].links == {"use/": "use/index"}
