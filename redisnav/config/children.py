"""Keeping a clone's modules out of the Python processes that libraries start for us."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_VARIABLE = "PYTHONSAFEPATH"


@contextmanager
def safe_import_path() -> Iterator[None]:
    """A Python that is started within the block does not import from the working folder."""
    was_set = bool(os.environ.get(_VARIABLE))
    os.environ[_VARIABLE] = "1"
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(_VARIABLE, None)
