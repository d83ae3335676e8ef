"""The name of every key and index in a namespace."""

from dataclasses import dataclass

from redisnav.store.entities import CHUNKS, COMMANDS, PAGES, Entity


@dataclass(frozen=True)
class Keys:
    namespace: str

    def record(self, entity: Entity, page_id: str, name: str = "") -> str:
        return self.prefixed(entity.prefix, page_id, name)

    def prefixed(self, prefix: str, page_id: str, name: str) -> str:
        """The braces are a cluster hash tag, so that all of a page can change in one transaction.

        Some clusters take a later pair for the tag, so any in `name` are escaped, in lower case: ids use upper case.
        """
        return f"{self.namespace}:{prefix}:{{{page_id}}}" + name.replace("{", "%7b").replace("}", "%7d")

    def page(self, page_id: str) -> str:
        return self.record(PAGES, page_id)

    def chunk(self, chunk_id: str) -> str:
        page_id, mark, fragment = chunk_id.partition("#")
        return self.record(CHUNKS, page_id, mark + fragment)

    def command(self, page_id: str, name: str) -> str:
        return self.record(COMMANDS, page_id, name)

    def prefix(self, entity: Entity) -> str:
        return f"{self.namespace}:{entity.prefix}:"

    def alias(self, entity: Entity) -> str:
        return f"{self.namespace}:{entity.name}"

    def index(self, entity: Entity, generation: int) -> str:
        return f"{self.alias(entity)}:{generation}"

    @property
    def catalog(self) -> str:
        return f"{self.namespace}:meta"

    @property
    def pending(self) -> str:
        """The pages whose vectors are still to come."""
        return f"{self.namespace}:pending"

    def attached(self, page_id: str) -> str:
        """The keys of a page's records in users' entities."""
        return f"{self.namespace}:attached:{{{page_id}}}"

    def manifest(self, source: str) -> str:
        return f"{self.namespace}:manifest:{source}"

    def standing(self, source: str) -> str:
        return f"{self.namespace}:standing:{source}"

    def aliases(self, source: str) -> str:
        return f"{self.namespace}:aliases:{source}"

    def guides(self, source: str) -> str:
        return f"{self.namespace}:guides:{source}"

    def lock(self, name: str) -> str:
        return f"{self.namespace}:lock:{name}"

    def run(self, run_id: str) -> str:
        return f"{self.namespace}:run:{run_id}"

    @property
    def active_runs(self) -> str:
        return f"{self.namespace}:run:active"


RESERVED_PREFIXES = ("meta", "pending", "attached", "manifest", "standing", "aliases", "guides", "lock", "run")


def split_record_key(key: str) -> tuple[str, str]:
    """The page id in a record's key, and the name that follows it."""
    page_id, _, name = key.partition("{")[2].partition("}")
    return page_id, name.replace("%7b", "{").replace("%7d", "}")
