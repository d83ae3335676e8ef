"""A pool of processes that do not outlive this one."""

import gc
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from redisnav.config.children import safe_import_path
from redisnav.errors import Unavailable

_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # parsers make millions of objects, and little garbage


def usable_cores() -> int:
    from loky import cpu_count

    return int(cpu_count())


@contextmanager
def pool(workers: int) -> Iterator[Executor]:
    """Whatever its processes are still doing when the block ends is cut off."""
    # Unlike multiprocessing, loky neither forks this process's threads nor runs the user's script again.
    from loky import BrokenProcessPool, ProcessPoolExecutor

    executor = ProcessPoolExecutor(workers, initializer=_serve_only, initargs=(os.getpid(),))
    try:
        with safe_import_path():
            yield executor
    except BrokenProcessPool as error:
        raise Unavailable(
            "A process that reads pages was killed, perhaps for memory. Run the command again."
        ) from error
    finally:
        executor.shutdown(kill_workers=True)


def _serve_only(parent: int) -> None:
    """Make a worker end when its parent does, even by `kill -9`, and leave Ctrl-C to the parent."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
