"""A release's changelog and migration guides, kept in its folder, since finding them may ask its repository."""

import time
from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from redisnav import ids
from redisnav.config.settings import Settings
from redisnav.ecosystems.release import Fetched
from redisnav.records import Page
from redisnav.reference.stored import keep

_KEPT_SECONDS = 24 * 3600
"""Not for ever, since a repository may have been out of reach."""
_JSON = TypeAdapter(list[Page])


def stored_notes(fetched: Fetched, settings: Settings) -> list[Page]:
    key = ids.digest(*settings.package_guides, str(fetched.release.is_compared))  # comparing may add the sdist
    file = fetched.folder / f"notes-{key[:8]}.json"
    with suppress(OSError, ValidationError):
        if time.time() - file.stat().st_mtime < _KEPT_SECONDS:
            return _JSON.validate_json(file.read_bytes())
    from redisnav.sources.packages.guides import release_notes  # with the readers of every kind of site

    pages = release_notes(fetched.origin, fetched.release, fetched.folder, settings)
    keep(file, _JSON.dump_json(pages))
    return pages
