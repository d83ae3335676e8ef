import pytest
from docutils.core import publish_doctree
from source_kit import anchors, read, write

CONF = """
raise SystemExit("conf.py must not run")
html_baseurl = "https://example.com/docs/"
release = "2.1"
exclude_patterns = ["drafts/*"]
extlinks = {"issue": ("https://example.com/issues/%s", "#%s")}
rst_epilog = ".. |name| replace:: Kite"
"""
GUIDE = ".. _knots:\n\nFlying\n======\n\n.. _gusts:\n\nStrong wind\n-----------\n\nLand."
APP = "import os\n\n\nclass Kite:\n    @cached\n    def fly(self):\n        pass\n# start\nrun()\n# end\n"


def site(root, files):
    standing = {"conf.py": CONF, "index.rst": "Home\n====", "use/guide.rst": GUIDE, "app.py": APP}
    write(root, {"secret.txt": "Secret", "site/CHANGES.rst": "News\n====\n\nFirst."})
    return read(write(root / "site", {f"docs/{name}": text for name, text in (standing | files).items()}))


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        (":doc:`use/guide`, :doc:`this </use/guide>`", "[Flying](use/guide.html), [this](use/guide.html)"),
        (":ref:`gusts` :ref:`Gone <nowhere>`", "[Strong wind](use/guide.html#strong-wind) Gone"),
        (":meth:`~kite.Line.cut` :py:class:`kite.Line` :func:`!fly`", "`cut()` `kite.Line` `fly()`"),
        (":issue:`7` :pep:`8`", "[#7](https://example.com/issues/7) [PEP 8](https://peps.python.org/pep-0008/)"),
        (":unheard-of:`words` |name| |release| 2\\ :sup:`8` ``a_b``", "words Kite 2.1 2^8 `a_b`"),
        (".. note:: Hot.\n   Very.\n\n   More.", "**Note:**\n\nHot. Very.\n\nMore."),
        (".. tip::\n   Like this::\n\n      run()\n\n   Done.", "**Tip:**\n\nLike this:\n\n```\nrun()\n```\n\nDone."),
        (
            ".. versionadded:: 2.0\n\n.. deprecated:: 3 Gone.",
            "**Added in version 2.0.**\n\n**Deprecated since version 3:**\n\nGone.",
        ),
        (".. code-block:: sh\n   :caption: run.sh\n   :odd:\n\n   a\n     b", "**run.sh**\n\n```sh\na\n  b\n```"),
        (".. tabs::\n\n   .. group-tab:: Bash\n\n      One.", "**Bash**\n\nOne."),
        (".. unheard-of::\n   :mode: x\n\n   Its *body*.", "Its body."),
        (".. toctree::\n   :glob:\n\n   use/*\n   Own <index>", "- [Flying](use/guide.html)\n- [Own](index.html)"),
        (".. toctree::\n   :hidden:\n\n   index\n\n.. a comment\n\nText", "Text"),
        (".. include:: ../CHANGES.rst", "# News {#news}\n\nFirst."),
        (".. include:: ../CHANGES.rst\n   :start-after: ====", "First."),
        (".. literalinclude:: app.py\n   :pyobject: Kite.fly", "```python\n@cached\ndef fly(self):\n    pass\n```"),
        (".. literalinclude:: /app.py\n   :start-after: start\n   :end-before: end", "```python\nrun()\n```"),
        (".. literalinclude:: app.py\n   :lines: 1,9", "```python\nimport os\nrun()\n```"),
        ("== ==\nA  B\n== ==\n1  2\n== ==", "| A | B |\n| --- | --- |\n| 1 | 2 |"),
        (".. csv-table::\n   :header: A, B\n\n   1, 2", "| A | B |\n| --- | --- |\n| 1 | 2 |"),
        ("+---+\n| a  |\n+---+", "```\n+---+\n| a  |\n+---+\n```"),
        ("Claim [#]_.\n\n.. [#] Proof.", "Claim (note 1).\n\n**Note 1:**\n\nProof."),
        (".. only:: latex\n\n   Print.\n\n.. only:: html\n\n   Web.", "Web."),
        (".. raw:: html\n\n   <b>Bold</b><script>x()</script>", "**Bold**"),
        (".. module:: kite\n\n.. autoclass:: Line\n   :members:", "`kite.Line`"),
    ],
)
def test_markup_becomes_markdown(tmp_path, markup, markdown):
    assert site(tmp_path, {"a.rst": markup}).pages["a"].markdown == markdown


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        (
            "{doc}`use/guide` {py:func}`fly` [](gusts)",
            "[Flying](use/guide.html) `fly()` [Strong wind](use/guide.html#strong-wind)",
        ),
        ("```{warning}\nHot {term}`air`.\n```", "**Warning:**\n\nHot air."),
        ("::::{tab-set}\n:::{tab-item} pip\n:sync: a\n```sh\nls\n```\n:::\n::::", "**pip**\n\n```sh\nls\n```"),
        ("```{literalinclude} app.py\n---\nlines: 1\n---\n```", "```python\nimport os\n```"),
        ("```{eval-rst}\n.. versionadded:: 2\n```", "**Added in version 2.**"),
        ("(own)=\n## A & B\n% hidden\n{ref}`own`", "## A & B {#a-b}\n[A & B](#a-b)"),
        ("````md\n```{note}\n{doc}`x`\n```\n````", "````md\n```{note}\n{doc}`x`\n```\n````"),
    ],
)
def test_myst_becomes_markdown(tmp_path, markup, markdown):
    assert site(tmp_path, {"a.md": markup}).pages["a"].markdown == markdown


def test_a_file_reads_the_same_as_windows_saves_it(tmp_path):
    text = f":orphan:\n:access: {{groups: ops}}\n\n{GUIDE}\n\n.. note::\n\n\tTabbed."
    pages = site(tmp_path, {"a.rst": text, "b.RST": "\ufeff" + text.replace("\n", "\r\n")}).pages
    assert pages["a"].markdown.startswith("# Flying") and pages["a"].markdown.endswith("**Note:**\n\nTabbed.")
    assert (pages["b"].markdown, pages["b"].access.groups) == (pages["a"].markdown, ("ops",))


def test_paths_urls_and_anchors_are_those_of_sphinx(tmp_path):
    reading = site(
        tmp_path, {"drafts/a.rst": "x", "_build/a.rst": "x", "use/index.rst": "A's b\n=====\n\nC\n-\n\nC\n-"}
    )
    root = "https://example.com/docs/"
    assert reading.urls == {
        "index": f"{root}index.html",
        "use": f"{root}use/index.html",
        "use/guide": f"{root}use/guide.html",
    }
    assert anchors(reading.pages["use"]) == ["a-s-b", "c", "id1"]


def test_described_objects_options_and_settings_are_commands(tmp_path):
    api = """
.. currentmodule:: kite

.. class:: Line(length)

   Holds a kite.

   .. method:: cut(at=0)

      :param int at: Where.

.. program:: kite

.. option:: -w <speed>, --wind <speed>

   Sets the wind.

.. confval:: max_height
   :default: ``30``

   In metres.

.. envvar:: KITE_HOME
   :no-index:

   A folder.
"""
    reading = site(tmp_path, {"api.rst": api, "b.rst": ":meth:`.cut` :option:`kite -w` :confval:`max_height`"})
    page = reading.pages["api"]
    assert [(c.name, c.aliases, c.anchor, c.syntax, c.summary) for c in page.commands] == [
        ("kite.Line", ("Line",), "kite.Line", "class Line(length)", "Holds a kite."),
        ("kite.Line.cut", ("Line.cut",), "kite.Line.cut", "cut(at=0)", ""),
        (
            "kite --wind",
            ("kite -w", "--wind", "-w"),
            "cmdoption-kite-w",
            "-w <speed>, --wind <speed>",
            "Sets the wind.",
        ),
        ("max_height", (), "confval-max_height", "max_height", "In metres."),
        ("KITE_HOME", (), "envvar-KITE_HOME", "KITE_HOME", "A folder."),
    ]
    assert anchors(page) == [command.anchor for command in page.commands]
    assert "- `at` (int): Where." in page.markdown and "Default: `30`" in page.markdown
    assert list(reading.pages["b"].links) == [f"api.html#{c.anchor}" for c in page.commands[1:4]]


@pytest.mark.parametrize(
    "markup",
    [
        ".. include:: {}",
        ".. literalinclude:: {}",
        ".. raw:: html\n   :file: {}",
        ".. raw:: html\n   :url: file://{}",
        ".. csv-table::\n   :file: {}",
        ".. csv-table::\n   :url: file://{}",
        ".. image:: {}\n   :loading: embed",
    ],
)
@pytest.mark.parametrize("path", ["../../secret.txt", "{root}/secret.txt", "/../../secret.txt"])
def test_no_directive_reads_outside_the_source(tmp_path, markup, path):
    page = site(tmp_path, {"a.rst": f"Text\n\n{markup.format(path.format(root=tmp_path))}"}).pages["a"]
    assert page.markdown.startswith("Text") and "Secret" not in page.markdown


def test_a_new_title_changes_the_stamps_of_the_pages_that_show_it(tmp_path):
    files = {"a.rst": ":doc:`use/guide`"}
    before, after = site(tmp_path, files).stamps, site(tmp_path, files | {"use/guide.rst": "New\n==="}).stamps
    assert {page for page in before if before[page] != after[page]} == {"a", "use/guide"}


@pytest.mark.parametrize(
    ("markup", "cause"),
    [
        (".. include:: a.rst", "cycle"),
        (".. include:: b.inc", "limit of 200 includes"),
        ("".join(f"{' ' * n}- x\n\n" for n in range(0, 800, 2)), "nests too deeply"),
        ("x" * 30_000, "over the limit"),
    ],
    ids=["cycle", "long cycle", "deep", "long line"],
)
def test_a_broken_document_fails_alone(tmp_path, markup, cause):
    reading = site(tmp_path, {"a.rst": markup, "b.inc": ".. include:: b.inc"})
    assert cause in str(reading.errors["docs/a.rst"]) and set(reading.pages) == {"index", "use/guide"}


def test_docutils_is_left_as_it_was_for_the_rest_of_the_program(tmp_path):
    site(tmp_path, {"a.rst": ".. note:: Text"})
    assert publish_doctree(".. note:: Text").children[0].tagname == "note"


def test_no_break_spaces_become_spaces_as_in_markdown(tmp_path):
    pages = read(write(tmp_path, {"a.rst": "Parcels\xa0leave.", "b.md": "Parcels\xa0leave."})).pages
    assert [page.markdown for page in pages.values()] == ["Parcels leave."] * 2
