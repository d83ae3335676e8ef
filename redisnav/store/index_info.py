"""What FT.INFO says of an index."""

from typing import Any, NamedTuple


class IndexInfo(NamedTuple):
    records: int
    failures: int
    is_building: bool
    """It is still reading the stored records, and meanwhile answers from those that it has."""
    ran_out_of_memory: bool
    """Redis 8 stops building an index when memory runs out, and reports it only here."""
    prefixes: tuple[bytes, ...]
    fields: frozenset[bytes]

    @classmethod
    def parse(cls, info: dict[str, Any]) -> "IndexInfo":
        return cls(
            records=int(info["num_docs"]),
            failures=int(info["hash_indexing_failures"]),
            is_building=bool(int(info["indexing"])),
            ran_out_of_memory=b"OOM" in pairs(info.get("Index Errors", [])).get("background indexing status", b""),
            prefixes=tuple(pairs(info["index_definition"])["prefixes"]),
            fields=frozenset(attribute[1] for attribute in info["attributes"]),
        )


def pairs(reply: list[Any]) -> dict[str, Any]:
    """A RESP2 list of names and values as a dict."""
    return {name.decode(): value for name, value in zip(reply[::2], reply[1::2], strict=False)}
