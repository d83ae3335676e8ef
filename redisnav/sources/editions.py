"""The formats and generators that a source may be read with, so that an upgrade publishes no new kind of file."""

from redisnav.records import SourceSpec

_FIRST = ("docusaurus", "html_page", "hugo", "markdown", "mdx", "mkdocs", "text")
"""What a source knows that was recorded before its record said so."""


def all_formats() -> tuple[str, ...]:
    from redisnav.formats.by_suffix import FORMATS
    from redisnav.sources.sites.readers import GENERATORS

    return tuple(sorted({*(kind.name for kind in FORMATS.values()), *GENERATORS}))


def with_known_formats(spec: SourceSpec, recorded: SourceSpec | None) -> SourceSpec:
    """A new source knows every format of today. One that is recorded keeps those that it knew."""
    known = spec.known_formats or (all_formats() if recorded is None else recorded.known_formats or _FIRST)
    return spec.model_copy(update={"known_formats": known})
