"""Whether a change costs what it changes: a library's next version, one more page, and many sources.

REDISNAV_HOME=$(mktemp -d) python benchmarks/growth.py LIBRARY_FOLDER REDIS_DOCS_FOLDER
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from measuring import QUESTIONS, p50_p95, print_table, require_empty, seconds

from redisnav import Navigator, Page, Settings
from redisnav.records import SourceSpec
from redisnav.sources.origins import open_source


def empty(namespace):
    require_empty(docs := Navigator(settings=Settings(namespace=namespace)))
    return docs


def next_version(folder):
    """Every tenth page is changed throughout: each line that ends a sentence gets another."""
    with empty("versions") as docs, tempfile.TemporaryDirectory() as scratch:
        changed = Path(shutil.copytree(folder, Path(scratch) / "next"))
        for file in sorted(changed.rglob("*.md"))[::10]:
            file.write_text(
                re.sub(r"(?m)^(\w[^:\n]* \w+\.)$", r"\1 This has changed.", file.read_text("utf-8")), "utf-8"
            )
        first = seconds(lambda: docs.ingest(folder, name="library@1"))
        second = seconds(lambda: docs.ingest(changed, name="library@2"))
    return ["a library's next version, against its first", f"{second:.1f} s", f"{first:.1f} s", f"{second / first:.2f}"]


def one_more_page(pages):
    def put(docs, number):
        text = f"Step {number} of the runbook drains the queue. See [the first page](first)."
        page = Page(path=f"new/{number}", title=f"Step {number}", markdown=text, links={"first": pages[0].path})
        return seconds(docs.put_pages, [page])

    with empty("large") as large, empty("small") as small:
        large.put_pages(pages[:2600])
        small.put_pages(pages[:2600:100])
        into_large, into_small = map(median, zip(*((put(large, n), put(small, n)) for n in range(25)), strict=True))
    figures = (f"{one * 1000:.0f} ms" for one in (into_large, into_small))
    return ["`put_pages` of one page into 2,600, against into 26", *figures, f"{into_large / into_small:.2f}"]


def many_sources(pages):
    """Each source has a hundredth of the pages, so there are twenty times as many pages too."""
    with empty("hundred") as hundred, empty("five") as five:
        for docs, count in ((hundred, 100), (five, 5)):
            for number in range(count):
                docs.put_pages(pages[number::100], name=f"source-{number}")
            docs.search("warm up")
        timings = [(seconds(hundred.search, question), seconds(five.search, question)) for question in QUESTIONS]
    (_, slow), (_, fast) = map(p50_p95, zip(*timings, strict=True))
    return ["`search` p95 over 100 sources, against over 5", f"{slow:.1f} ms", f"{fast:.1f} ms", f"{slow / fast:.2f}"]


def main(library, site):
    with open_source(SourceSpec(origin=site), Settings()) as source:
        pages = [entry.load() for entry in source.list_pages().entries]
    rows = [next_version(library), one_more_page(pages), many_sources(pages)]
    print_table(["what", "measured", "against", "ratio"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
