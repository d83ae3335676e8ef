"""Whatever an excerpt leaves out, it says so, at that place."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from redisnav.text.code_excerpts import CodeExcerpts
from redisnav.text.markdown.excerpts import GAP, Excerpts

FILLER = "of a text that is long enough to be cut at each of its rows or items"
PROSE = "\n\n".join(
    [
        f"Paragraph p0 {FILLER}.",
        "These are allowed:\n\n" + "\n".join(f"- item p{number} {FILLER}." for number in range(1, 7)),
        f"Paragraph p7 {FILLER}.",
        "| Name | Meaning |\n|---|---|\n" + "\n".join(f"| p{number} | {FILLER} |" for number in range(8, 14)),
        f"Paragraph p14 {FILLER}.",
    ]
)
STEPS = "\n\n".join(f"            step(p{number})  # {FILLER}, {FILLER}" for number in range(15))
CODE = f"```python\n    def run(\n        self, fast\n    ):\n        if fast:\n{STEPS}\n```"


@settings(derandomize=True)
@given(st.sets(st.integers(0, 14), min_size=1))
def test_a_mark_stands_for_each_run_of_missing_pieces_and_nowhere_else(kept):
    expected = re.sub(r"(_ )+", "_ ", "".join(f"p{n} " if n in kept else "_ " for n in range(15))).split()
    for excerpts in (Excerpts(PROSE), CodeExcerpts(CODE)):
        assert len(excerpts.pieces) == 15
        found = " ".join(re.findall(r"p\d+|_(?= )", excerpts.join(sorted(kept)).replace(GAP, "_ ")))
        assert re.sub(r"_( _)+", "_", found).split() == expected


def test_a_piece_of_code_comes_under_the_lines_that_it_is_nested_in():
    assert CodeExcerpts(CODE).join([3]).split("\n") == [
        "```python",
        "def run(",
        "    self, fast",
        "):",
        "    if fast:",
        f"        {GAP}",
        f"        step(p3)  # {FILLER}, {FILLER}",
        GAP,
        "```",
    ]
