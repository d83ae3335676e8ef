"""A release's API as a file in its folder, so that its code is read once."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from pydantic import TypeAdapter, ValidationError

from redisnav.errors import InvalidInput, RedisnavError
from redisnav.reference.objects import Api

READER_VERSION = 3
"""Raise it when the model or a reader changes: each release's code is then read again."""
_JSON = TypeAdapter(Api)


def stored_api(package: str, folder: Path, read: Callable[[str, Path], Api]) -> Api:
    """`read` is called only if the folder has no sound copy."""
    file = folder / f"api-{READER_VERSION}.json"
    with suppress(OSError, ValidationError):
        return _JSON.validate_json(file.read_bytes())
    try:
        with collector_paused():
            api = read(package, folder)
        text = _JSON.dump_json(api, exclude_defaults=True)
    except RecursionError:
        raise InvalidInput(f"The code of {package} nests too deeply to be read.") from None
    except RedisnavError:
        raise
    except Exception as error:  # odd code may trip the reader, and must not stop a project's other packages
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise InvalidInput(f"The code of {package} cannot be read ({cause}).") from error
    keep(file, text)
    return api


def keep(file: Path, content: bytes) -> None:
    """Whole or not at all. A folder that cannot be written only makes the next reading slow."""
    with suppress(OSError):
        with NamedTemporaryFile(dir=file.parent, prefix=".draft-", delete=False) as draft:
            draft.write(content)
        Path(draft.name).replace(file)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Syntax trees are many objects and hardly any garbage, and looking through them takes a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
