"""What it costs a search to leave `source` out, and what an API reference costs questions about the guides.

    python benchmarks/package_search.py QUESTIONS CORPORA [NAME=PACKAGE]...

QUESTIONS holds NAME.jsonl for each library, with answer spans (docs/evaluation.md). CORPORA holds each one's
documentation in the folder NAME. `flask=pypi:flask@3.1.3` names the package whose reference is added to those guides.
It writes to the namespaces `guides` and `guides-and-api`. A second run embeds only what has changed.
"""

import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from measuring import print_table

from redisnav import Navigator, Settings, SourceSpec
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.releases import fetch
from redisnav.evaluation.golden import read_golden
from redisnav.evaluation.spans import share_answered
from redisnav.formats.tree import Selection
from redisnav.sources.origins import open_source
from redisnav.sources.packages.source import ApiReference


def pages_of(folder, package=None):
    """The guides in a folder, joined with a package's reference as its own guides would be."""
    settings, spec = Settings(), SourceSpec(origin=str(folder))
    with open_source(spec, settings) as source:
        listing = source.list_pages()
        if package:
            origin, _, files, *_ = fetch(PackageOrigin.parse(package), settings.home)
            ApiReference(origin, files).add_to(listing, Selection(spec))
        return [entry.load() for entry in listing.entries]


def score(docs, questions, *, named, scoped):
    """The mean share of a question's facts that its reply holds."""
    shares = []
    for library, question in questions:
        lacks_name = named and library not in question.question.lower()
        reply = docs.search(f"{library} " * lacks_name + question.question, source=library if scoped else None)
        text = "\n".join(f"{one.heading}\n{one.text}" for hit in reply.results for one in hit.passages())
        shares.append(share_answered(question.answers, text))
    return f"{mean(shares):.3f}"


def main(questions_folder, corpora, *pairs):
    files, packages = sorted(Path(questions_folder).glob("*.jsonl")), dict(pair.split("=", 1) for pair in pairs)
    questions = [(file.stem, one) for file in files for one in read_golden([file]) if one.answers]
    of_packages = [pair for pair in questions if pair[0] in packages]
    with (
        Navigator(settings=Settings(namespace="guides")) as guides,
        Navigator(settings=Settings(namespace="guides-and-api")) as both,
        TemporaryDirectory() as temporary,
    ):
        for file in files:
            guides.put_pages(pages_of(Path(corpora, file.stem)), name=file.stem)
        if not both.status().sources:  # so that the guides are embedded once
            guides.export_to(Path(temporary, "guides.gz"))
            both.import_from(Path(temporary, "guides.gz"))
        for library, package in packages.items():
            both.put_pages(pages_of(Path(corpora, library), package), name=library)
        ways = [(False, True), (True, True), (True, False)]
        rows = [
            [index, len(asked), *(score(docs, asked, named=named, scoped=scoped) for named, scoped in ways)]
            for asked in filter(None, [questions, of_packages])
            for index, docs in (("guides", guides), ("guides and references", both))
        ]
    print_table(["index", "questions", "`source`", "`source` and name", "name alone"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
