"""The ecosystems that redisnav reads. A new one is a folder beside this file, and a row here."""

from redisnav.ecosystems.ecosystem import Ecosystem
from redisnav.ecosystems.npm.ecosystem import Npm
from redisnav.ecosystems.python.ecosystem import Python

ECOSYSTEMS: dict[str, Ecosystem] = {
    Python.name: Python(),
    Npm.name: Npm(),
}
