"""An API as pages, on which each object is a command.

A class, a function and whatever else has something to say gets a page, so that a guide is linked with just what it
uses. What has only a signature shares one block of code with its like, which keeps down the text to embed.
"""

from collections import defaultdict
from functools import partial

from redisnav import ids
from redisnav.listing import Entry
from redisnav.records import LEGACY, Command, Page
from redisnav.reference.objects import Api, ApiObject
from redisnav.reference.sections import DocToMarkdown, code_of, command_of, doc_of
from redisnav.text.markdown.code import code_span

FOLDER = ids.API_FOLDER
_UNDOCUMENTED = "signatures"
_MAX_LISTED_NAMES = 60


class ApiPages:
    def __init__(self, api: Api, url: str, to_markdown: DocToMarkdown) -> None:
        """`url` starts that of each page, and its object's name ends it."""
        self._language, self._url, self._to_markdown = api.language, url, to_markdown
        self._names: defaultdict[int, list[str]] = defaultdict(list)
        """By the object's identity, since a module and a function may share a name."""
        for name, found in api.names(short=True):
            self._names[id(found)].append(name)
        self._offered: defaultdict[str, list[ApiObject]] = defaultdict(list)
        for found in api.objects:
            self._offered[found.module].append(found)
        self._pages: dict[str, tuple[ApiObject, list[ApiObject]]] = {}
        """By path: the object whose page it is, and those that have none of their own."""
        self.paths: dict[str, str] = {}
        """The path of each object's page, by its full name."""
        taken: set[str] = set()
        for found in api.objects:
            host = self.paths.get(found.module)
            if host and not self._deserves_page(found):
                self._pages[host][1].append(found)
            else:
                host = _free_path(found, taken)
                self._pages[host] = (found, [])
            self.paths |= {one.name: host for one in found.with_members() if one.name not in self.paths}

    def entries(self, stamp: str | None) -> list[Entry]:
        """`stamp` changes when the code does."""
        return [Entry(path, path, partial(self._page, path), stamp) for path in self._pages]

    def _deserves_page(self, found: ApiObject) -> bool:
        offers = [other for other in self._offered.get(found.name, ()) if other is not found]
        return bool(found.doc or found.members or found.kind == "function" or offers)

    def _page(self, path: str) -> Page:
        subject, guests = self._pages[path]
        others = [*list(subject.with_members())[1:], *guests]
        docs = [doc_of(found, self._to_markdown) for found in (subject, *others)]
        parts = [code_of([subject] * bool(subject.signatures), self._language), docs[0], self._context(subject, guests)]
        commands, bare = [self._command(subject, "", docs[0])], []
        for found, doc in zip(others, docs[1:], strict=True):
            own_name = found.name.removeprefix(f"{subject.name}.")
            commands.append(self._command(found, own_name if doc else _UNDOCUMENTED, doc))
            if doc:
                parts += [f"## {code_span(own_name)} {{#{own_name}}}", code_of([found], self._language), doc]
            else:
                bare.append(found)
        if bare:
            parts += [f"## Signatures {{#{_UNDOCUMENTED}}}", code_of(bare, self._language)]
        return Page(
            path=path,
            title=subject.name,
            markdown="\n\n".join(filter(None, parts)),
            url=f"{self._url}/{subject.name}",
            summary=commands[0].summary or f"The {subject.kind} {subject.name}",
            commands=tuple(commands),
            tags=(LEGACY,) if subject.is_legacy else (),
        )

    def _command(self, found: ApiObject, anchor: str, doc: str) -> Command:
        return command_of(found, self._names[id(found)], anchor, doc, self._language)

    def _context(self, subject: ApiObject, guests: list[ApiObject]) -> str:
        """Its bases, and what it offers on other pages."""
        here = {found.name for found in (subject, *guests)}
        offered = [found.name for found in self._offered.get(subject.name, ()) if found.name not in here]
        names = [name[len(subject.name) + 1 :] for name in offered[:_MAX_LISTED_NAMES]]
        more = f" and {len(offered) - len(names)} more" if len(offered) > len(names) else ""
        bases = f"Has the members of {', '.join(map(code_span, subject.bases))}." if subject.bases else ""
        return f"{bases} Offers {', '.join(map(code_span, names))}{more}.".strip() if names else bases


def _free_path(found: ApiObject, taken: set[str]) -> str:
    """Ids are in lower case, where `Request` and `request` would be one page."""
    path = f"{FOLDER}/{found.name}" + "-module" * found.name.endswith(("/index", "/_index"))
    while ids.page_id(path) in taken:
        path += f"-{found.kind}"
    taken.add(ids.page_id(path))
    return path
