"""Conversion fuses no two words, reflows no code, and loses no part of a page."""

import ast
from pathlib import Path

import pytest
from file_kit import docx, lines, paragraph, pdf
from source_kit import read, write

from redisnav.ecosystems.python.api.python_docstrings import docstring_markdown
from redisnav.formats.tree import FileTree
from redisnav.formats.unmarked_code import is_code
from redisnav.records import SourceSpec

CASES = Path(__file__).parent / "cases"
CODE = "for n in range(2):\n    if n:\n        fly('up\\n', *args)\n\nland()"


def page_of(folder):
    [page] = read(folder).pages.values()
    return page


def indented(text, spaces=4):
    return "\n".join(line and " " * spaces + line for line in text.split("\n"))


def from_docstring(docstring):
    return docstring_markdown(docstring, FileTree(CASES, SourceSpec(origin="kite"), 1000))


def test_a_term_and_its_type_stay_apart():
    assert "**height : int**\n\nMetres above" in page_of(CASES / "numpydoc-parameter-type/settings.rst").markdown


def test_numpy_parameters_keep_their_types_and_stars():
    [function] = ast.parse((CASES / "numpydoc-parameter-type/kitedoc/__init__.py").read_text()).body
    blocks = from_docstring(ast.get_docstring(function)).split("\n\n")
    assert blocks[2:8:2] == ["**speed : float, default 1**", "`*args`", "`**options : dict`"]
    assert blocks[-1] == "```pycon\n>>> land(2)\ndown\ndown\n```"


def test_the_code_in_an_unknown_directive_is_a_code_block():
    assert page_of(CASES / "rst-code-directive").markdown.split("\n\n")[2:] == [
        "```\n@click.command()\n@click.option('--height', default=1)\ndef launch(height, *args, **kwargs):\n"
        '    """Send the kite up."""\n    for n in range(height):\n        click.echo(\'up\\n\')\n```',
        "And run it:",
        "```\ninvoke(launch, args=['--height', '2'])\ninvoke(launch, args=['--help'])\n```",
    ]


@pytest.mark.parametrize(
    "opening",
    [
        *(".. kite:example::\n", ".. kite:example::", ".. runner:: Flying\n    :hide-output:\n"),
        *(".. testcode::", ".. code-block::", ".. code:: python", "Like this:\n"),
    ],
)
def test_code_stays_code_whatever_it_stands_in(tmp_path, opening):
    assert f"\n{CODE}\n```" in page_of(write(tmp_path, {"a.rst": f"{opening}\n{indented(CODE)}\n"})).markdown


@pytest.mark.parametrize("opening", ["Fly.\n\nExample:", "A :class:`Kite`.\n\nUsage:", "A :class:`Kite`.\n\nDo so:"])
def test_a_docstrings_example_is_a_code_block(opening):
    assert f"\n{CODE}\n```" in from_docstring(f"{opening}\n{indented(CODE)}\n")


def test_code_that_stands_as_a_paragraph_of_a_docstring_is_a_code_block():
    code = "def fly():\n    # higher\n\n    return 2"
    assert from_docstring(f"Write this:\n\n{code}\n\nDone.") == f"Write this:\n\n```python\n{code}\n```\n\nDone."


def test_a_docstrings_own_fence_is_left_as_it_is():
    docstring = "Fly.\n\n```python\nimport kite\n\nx = kite.fly()\n\n>>> x\n\ndef f():\n    pass\n```\n\nDone."
    assert from_docstring(docstring) == docstring


def test_code_in_an_item_of_a_docstrings_list_is_a_code_block():
    assert (
        from_docstring("* As in:\n\n  x = fly()\n  land(x)") == "* As in:\n\n  ```python\n  x = fly()\n  land(x)\n  ```"
    )


def test_code_in_the_description_of_an_argument_keeps_its_indentation():
    markdown = from_docstring(f"Args:\n    plan: As in::\n\n{indented(CODE, 12)}\n    wind: A :class:`Wind`.")
    assert f"\n{indented(CODE, 2)}\n  ```\n\n- `wind`: A `Wind`." in markdown


@pytest.mark.parametrize("end", [":", "::\n"])
def test_a_doctest_needs_no_blank_line_and_no_indentation(end):
    assert from_docstring(f"A :class:`Kite`{end}\n>>> fly()\nup") == "A `Kite`:\n\n```pycon\n>>> fly()\nup\n```"


def test_a_backslash_that_escapes_nothing_stays():
    markdown = from_docstring(r"A :class:`Kite`\s file, in C:\Users or :dfn:`\x06\x16`, with \*stars.")
    assert markdown == r"A `Kite`s file, in C:\Users or \x06\x16, with *stars."


def test_a_field_keeps_text_with_a_power_or_broken_markup():
    assert from_docstring(":param n: Below 2\\ :sup:`8`, as *args.") == "- `n`: Below 2^8, as *args."


@pytest.mark.parametrize(
    "prose",
    [
        *("Default: None (no limit)", "bool (optional)", "- fly()\n- land()", "See fly() and land().\nThen stop."),
        *("Call ``fly()``.\nx = 1 is the default", "if it rains (or snows), then\nfor safety (ours) we land"),
    ],
)
def test_prose_is_not_taken_for_code(prose):
    assert not is_code(prose)


def test_a_fence_in_mdx_ends_however_deeply_its_end_is_indented(tmp_path):
    page = page_of(write(tmp_path, {"a.mdx": "```txt\n- reel\n      ```\n\n# Flying\n\nUp."}))
    assert (page.title, page.markdown) == ("Flying", "```txt\n- reel\n```\n\n# Flying\n\nUp.")


def test_word_paragraphs_with_an_outline_level_are_headings():
    page = page_of(CASES / "word-outline-headings")
    assert (page.title, page.markdown.split("\n\n")[::2]) == ("Launching", ["# Launching", "# Landing"])


def test_word_paragraphs_in_a_fixed_pitch_are_one_code_block():
    code = "```\n# the reel\nreel:\n  metres: 30\n  lines:\n    - main\n```"
    assert page_of(CASES / "word-monospace-code").markdown.split("\n\n")[2:] == [code, "Then restart."]


def test_word_code_keeps_its_blank_lines_and_a_word_in_a_fixed_pitch_is_a_span(tmp_path):
    def fixed(words):
        return f'<w:r><w:rPr><w:rFonts w:ascii="Courier New"/></w:rPr><w:t>{words}</w:t></w:r>'

    sentence = paragraph("Then ").replace("</w:p>", f"{fixed('land')}</w:p>")
    outlined = paragraph("Wind").replace("<w:p>", '<w:p><w:pPr><w:outlineLvl w:val="1"/></w:pPr>')
    body = f"{outlined}<w:p>{fixed('a()')}</w:p><w:p/><w:p>{fixed('b()')}</w:p><w:p/>{sentence}"
    markdown = page_of(write(tmp_path, {"a.docx": docx(body)})).markdown
    assert markdown == "## Wind\n\n```\na()\n\nb()\n```\n\nThen `land`"


def test_flags_and_compounds_that_a_pdf_wraps_stay_whole():
    markdown = page_of(CASES / "pdf-wrapped-flag").markdown
    assert [part in markdown for part in ("-site beach -height 30", "--dry-run", "the max-height option")] == [True] * 3


def test_a_pdf_that_breaks_words_has_them_mended_and_keeps_its_dashes(tmp_path):
    text = "the flow may over-\nflow a con-\ntainer or not -\nany container"
    markdown = page_of(write(tmp_path, {"a.pdf": pdf([lines(text)])})).markdown
    assert markdown == "the flow may overflow a container or not - any container"


@pytest.mark.parametrize("wrapper", ["main", "div"])
@pytest.mark.parametrize("card", ["<h3>Reels</h3><p>Read on.</p>", f"<h1>Reels</h1><p>{'It is long. ' * 30}</p>"])
def test_a_page_is_not_taken_for_its_one_card(tmp_path, wrapper, card):
    page = f"<{wrapper}><h1>Flying</h1><p>Stand with your back to the wind.</p><article>{card}</article></{wrapper}>"
    found = page_of(write(tmp_path, {"a.html": page}))
    assert (found.title, "back to the wind" in found.markdown, "Reels" in found.markdown) == ("Flying", True, True)


def test_an_article_with_the_heading_is_the_page(tmp_path):
    page = "<main><article><h1>Flying</h1><p>Stand with your back to the wind.</p></article><p>Is it of use?</p></main>"
    assert page_of(write(tmp_path, {"a.html": page})).markdown == "# Flying\n\nStand with your back to the wind."
