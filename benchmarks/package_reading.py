"""What the benchmarks of packages share: a package's commands, as its source gives them, without Redis."""

import time
from collections import defaultdict

from redisnav.config.settings import Settings
from redisnav.records import SourceSpec
from redisnav.sources.packages.source import open_package


class Reading:
    def __init__(self, origin):
        started = time.process_time()
        with open_package(SourceSpec(origin=origin), Settings(package_guides=())) as package:
            self.pages = [entry.load() for entry in package.list_pages().entries]
        self.seconds = time.process_time() - started
        self.commands = [command for page in self.pages for command in page.commands]
        self._by_name = defaultdict(list)
        for command in self.commands:
            for name in (command.name, *command.aliases):
                self._by_name[name].append(command)

    def parameters(self, name):
        """For each command that has exactly this name or alias, the names of its parameters."""
        return [[argument["name"] for argument in command.arguments] for command in self._by_name[name]]
