"""What a package's reference and source code cost the questions that its guides answer.

    python benchmarks/package_search.py QUESTIONS CORPORA NAME=PACKAGE ...

QUESTIONS holds NAME.jsonl for each library, with answer spans (docs/evaluation.md). CORPORA holds each one's
documentation in the folder NAME. `flask=pypi:flask@3.1.3` names the package that is added to those guides.
It writes to the namespace `package-search`, which must be empty.
"""

import sys
from pathlib import Path
from statistics import mean

from measuring import print_table, require_empty

from redisnav import Navigator, Settings, SourceSpec
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.releases import fetch
from redisnav.evaluation.golden import read_golden
from redisnav.evaluation.spans import share_answered
from redisnav.formats.tree import Selection
from redisnav.sources.origins import open_source
from redisnav.sources.packages.source import ApiReference, CodePages


def pages_of(folder, package=None):
    """The guides in a folder, joined with a package's reference and code as its own guides would be."""
    settings, spec = Settings(), SourceSpec(origin=str(folder))
    with open_source(spec, settings) as source:
        listing = source.list_pages()
        if package:
            origin, _, files, *_ = fetch(PackageOrigin.parse(package), settings.home)
            reference = ApiReference(origin, files)
            reference.add_to(listing, Selection(spec))
            CodePages(origin, files, reference.api, has_commands=False).add_to(listing, Selection(spec))
        return [entry.load() for entry in listing.entries]


def score(docs, questions, *, with_also):
    """The mean share of a question's facts that its reply holds."""
    shares = []
    for library, question in questions:
        reply = docs.search(question.question, source=library, also=question.also if with_also else None)
        text = "\n".join(f"{one.heading}\n{one.text}" for hit in reply.results for one in hit.passages())
        shares.append(share_answered(question.answers, text))
    return f"{mean(shares):.3f}"


def main(questions_folder, corpora, *pairs):
    packages = dict(pair.split("=", 1) for pair in pairs)
    by_library = {name: read_golden([Path(questions_folder, f"{name}.jsonl")], "also") for name in packages}
    questions = [(name, one) for name, asked in by_library.items() for one in asked if one.answers]
    rows = []
    with Navigator(settings=Settings(namespace="package-search")) as docs:
        require_empty(docs)
        for label, added in (("guides", {}), ("guides, reference and source", packages)):
            for name in packages:
                docs.put_pages(pages_of(Path(corpora, name), added.get(name)), name=name)
            rows.append([label, score(docs, questions, with_also=False), score(docs, questions, with_also=True)])
    print_table([f"{len(questions)} questions", "alone", "with `also`"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
