"""Random markup for the parsers of shortcodes, MDX and MkDocs. Run `python markup_fuzz.py NAME SECONDS` to fuzz."""

import random
import re
import sys
import time
from itertools import count

from redisnav.formats import mkdocs_markup
from redisnav.formats.mdx import Mdx
from redisnav.formats.plain_markdown import plain_markdown
from redisnav.sources.sites import hugo_markup, shortcodes
from redisnav.text.markdown.sections import sections
from redisnav.text.markdown.split import split_blocks


def parts(text):
    return text.split("¦")


COMMON = [
    *" \t\n\"'`\\{}[]()<>/|*_=:#-é",
    *parts("\n\n¦    ¦```¦```js\n¦~~~¦- ¦1. ¦> ¦## ¦word¦&amp;¦&#0;¦[a]: "),
    *parts("<b>¦</b>¦<pre>¦</pre>¦<table>¦<td>¦</table>¦<!--¦-->"),
]
SHORTCODES = [
    *parts("{{<¦>}}¦{{%¦%}}¦/*¦*/¦ a=¦-tab-sep-¦{{< image />}}"),
    *(f"{{{{< {end}{name} >}}}}" for name in parts("note¦highlight¦multitabs¦code¦x") for end in ("", "/")),
]
MDX = [
    *parts("import A from 'a'¦export const a = ¦:::¦:::tip¦{/*¦*/}¦/>¦ a={¦=>¦<Heading as='h2'"),
    *parts("```mdx-code-block\n¦<img src='a'¦<Card title='a' href='b'>"),
    *(f"<{end}{name}>" for name in parts("¦Note¦TabItem¦CodeBlock¦Link¦li¦h2") for end in ("", "/")),
]
MKDOCS = [
    *parts('!!! note¦???+ ¦=== "A"¦:   ¦[^1]¦{ .a }¦{ #a }¦///¦:material-check:¦++¦==¦$'),
    *parts('{--¦--}¦*[A]:¦::: a.b¦ title="a"¦<div>¦<p>¦#!py '),
]
PARSERS = {
    "shortcodes": (lambda text: shortcodes.expand(text, hugo_markup.render), SHORTCODES),
    "mdx": (lambda text: Mdx().to_markdown(text), MDX),
    "mkdocs": (mkdocs_markup.to_markdown, MKDOCS),
}


def check(name, seed):
    """No crash, no outsize piece, no mask left behind, and the text before the markup survives."""
    convert, own = PARSERS[name]
    dice = random.Random(seed)
    text = "Opening words.\n\n" + "".join(dice.choice(dice.choice([own, COMMON])) for _ in range(dice.randrange(80)))
    markdown = plain_markdown(convert(text))
    pieces = [piece for part in sections(markdown) for piece in split_blocks(part.blocks, lambda s: len(s) <= 80)]
    assert markdown.startswith("Opening words."), (seed, text)
    assert not re.search("[\ufdd0-\ufdef]", markdown), (seed, text)
    assert all(len(piece) <= 80 for piece in pieces), (seed, text)
    assert len(markdown) < 100 * len(text), (seed, text)


if __name__ == "__main__":
    deadline = time.monotonic() + float(sys.argv[2])
    for seed in count():
        check(sys.argv[1], seed)
        if time.monotonic() > deadline:
            print(f"{seed + 1:,} inputs passed")
            break
