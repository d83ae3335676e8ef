"""When a sync makes a source the owner's alone. That comes before any page is read, and lasts until it is undone."""

from redisnav.config.settings import Settings
from redisnav.errors import Forbidden
from redisnav.ingest.apply import SourceWriter
from redisnav.listing import Listing, Source
from redisnav.records import SourceSpec
from redisnav.sources.origins import has_credential, is_site


def keep_for_owner(writer: SourceWriter, spec: SourceSpec, settings: Settings) -> None:
    """Close a stored source that is about to be read as a private one, whether or not its origin answers."""
    source = writer.source
    if spec.owner_only:
        source = source.model_copy(update={"spec": source.spec.model_copy(update={"owner_only": True})})
    if _uses_credential(spec, settings):
        source = source.model_copy(update={"found_private": True})
    writer.record(source)


def list_privately(
    origin: Source, writer: SourceWriter, spec: SourceSpec, settings: Settings, *, may_open: bool
) -> Listing:
    """The origin's listing, whose `owner_only` also covers the site's credential and what earlier syncs found."""
    known = writer.catalog.sources.get(spec.name)
    was_private = known is not None and known.found_private and not may_open
    uses_credential = _uses_credential(spec, settings)
    if was_private and is_site(spec) and not uses_credential:  # it would show its public part, or a sign-in page
        raise Forbidden(
            f"{spec.origin} was read with a credential, which these settings lack, so it is left as it is. Set "
            "site_authorization. If the site is public now, pass --confirm-opening."
        )
    try:
        listing = origin.list_pages()
    except Forbidden:
        if known:
            writer.record(writer.source.model_copy(update={"is_refused": True}))
        raise
    listing.owner_only |= was_private or uses_credential
    if listing.owner_only and not (known and known.is_owner_only):
        listing.notes["private source, served to its owner alone until a rule names it"] = 1
    return listing


def _uses_credential(spec: SourceSpec, settings: Settings) -> bool:
    return is_site(spec) and has_credential(spec.origin, settings)
