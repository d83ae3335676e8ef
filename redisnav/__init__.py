"""Exact, cited evidence from documentation, on Redis. `redisnav.public` lists the names that are offered here.

They are imported on first use, so that a command which needs little of the package starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from redisnav.public import *  # noqa: F403
else:

    def __getattr__(name):
        if not name[0].isupper() and name != "__all__":  # such as a submodule, which Python asks for here first
            raise AttributeError(f"module 'redisnav' has no attribute {name!r}")
        return getattr(import_module("redisnav.public"), name)

    def __dir__():
        return [*globals(), *__getattr__("__all__")]
