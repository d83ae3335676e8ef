"""The one hash that says what a namespace holds: its format, generation, model, sources and entities."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

from pydantic import ConfigDict, Field

from redisnav.config.settings import Rule, Settings
from redisnav.errors import Conflict
from redisnav.records import Policy, Record, SourceSpec
from redisnav.store.entities import BUILT_IN, Entity

FORMAT = 3

_SAME_WEIGHTS = 0.3  # the distance between fingerprints that rounding on other hardware stays well within


class StoredRule(Rule):
    set_by: str
    """The configuration that has it: see `Settings.rules_origin`."""


class SourceRecord(Record):
    model_config = ConfigDict(extra="ignore")  # a later version may add a hint without a new format

    spec: SourceSpec
    pages: int = 0
    public_pages: int = 0
    sections: tuple[str, ...] = ()
    """The largest top-level folders among public pages, to tell agents what the source holds."""
    topics: tuple[str, ...] = ()
    """The titles of its most linked public pages, for the same purpose."""
    undocumented: tuple[str, ...] = ()
    found_private: bool = False
    """A listing has said `owner_only`. No later one takes that back, since it may only have lacked the credential."""
    is_refused: bool = False
    """Its origin refused every page at the last sync, so it is no longer known to be public."""
    has_wiki_pages: bool = False
    links_are_stale: bool = False
    patched_pages: int = 0
    """How many pages `put_pages` and `delete_page` have changed since the links were last built whole."""
    rules: tuple[StoredRule, ...] = ()
    checker: str | None = None
    rules_are_pending: bool = False
    """Some pages may still lack what `rules` and `checker` give them."""
    rights: str = ""
    """Format 1 stored no rules, only this digest of them. It stays until a sync finds that it can do without."""
    has_first_formats: bool = Field(default=False, exclude=True)
    """Until it is migrated: it reads only the kinds of file that the first release knew."""

    @classmethod
    def parse(cls, text: str, data_format: int) -> "SourceRecord":
        if data_format == FORMAT:
            return cls.model_validate_json(text)
        fields = json.loads(text)
        guarded_by = fields.get("guarded_by", ())  # format 1 named the settings that had closed pages
        if "rules" in guarded_by:
            fields.setdefault("rights", "unknown")
        if "sources" in guarded_by:
            fields["checker"] = "gateway"
        known_formats = fields["spec"].pop("known_formats", None) or ()
        return cls(**fields, has_first_formats="pdf" not in known_formats)

    @property
    def is_owner_only(self) -> bool:
        return self.spec.owner_only or self.found_private or self.is_refused

    def is_checked_live(self, settings: Settings) -> bool:
        """Whether any of its pages may need a live check."""
        is_wiki = self.has_wiki_pages or self.spec.origin.startswith("confluence:")
        return is_wiki or bool(self.checker or settings.checker_of(self.spec.name))


class ProjectSource(Record):
    """How a project uses one source."""

    name: str
    """The NAME of `[sources.NAME]` in the project's file, or that of a package which the file does not list."""
    wanted: str = ""
    """What the project asked for when `source` was chosen: see `WantedSource.key`."""
    source: str = ""
    """Empty if it could not be indexed."""
    is_listed: bool = True
    known_by: str = ""
    caveat: str = ""
    """Both as a `Dependency` has them."""
    installed_at: tuple[str, ...] = ()
    """The paths of an installed copy, from the project's folder if they are in it."""
    stamp: str = ""
    """Their `deep_stamp`."""


class ProjectRecord(Record):
    model_config = ConfigDict(extra="ignore")

    root: str
    file: str
    host: str
    """The machine of its last sync, which alone can tell whether its folder is gone."""
    file_stamp: str = ""
    """Tells the project in another folder, after a move."""
    sources: tuple[ProjectSource, ...] = ()
    reserved: tuple[SourceSpec, ...] = ()
    """The sources that its sync is writing. They are not searched yet, and must not be pruned."""
    stamps: dict[str, str] = {}
    """Of the files that its last sync read, if that left nothing behind. While they hold, so do the next two."""
    listed: tuple[str, ...] = ()
    waiting: tuple[str, ...] = ()

    @property
    def uses(self) -> set[str]:
        return {*(spec.name for spec in self.reserved), *(one.source for one in self.sources)} - {""}


# A sync reads the catalog many times for each source, and few of its records have changed in between.
_source_record = lru_cache(maxsize=4096)(SourceRecord.parse)
_project_record = lru_cache(maxsize=64)(ProjectRecord.model_validate_json)


@dataclass(frozen=True)
class Catalog:
    revision: str = ""
    """Changes with every change to the catalog. Empty until something is ingested."""
    format: int = FORMAT
    generation: int = 0
    vector_generation: int = 0
    model: str = ""
    dims: int = 0
    fingerprint: tuple[float, ...] = ()
    """The start of one fixed text's vector, at unit length. An index of format 1 has none."""
    language: str = ""
    passage_prefix: str = ""
    sources: dict[str, SourceRecord] = field(default_factory=dict)
    conditions: dict[str, Policy] = field(default_factory=dict)
    """The `conditions` tag of each page that has stored labels, with its meaning. Empty while all are public."""
    declared: dict[str, Entity] = field(default_factory=dict)
    projects: dict[str, ProjectRecord] = field(default_factory=dict)
    """By the project's folder."""
    managed: frozenset[str] = frozenset()
    """The sources that a project's sync made."""
    recipes: dict[str, str] = field(default_factory=dict, compare=False)
    """For each package that is stored whole, a digest of what its pages were made with."""
    synced: dict[str, int] = field(default_factory=dict, compare=False)
    """The Unix time of each source's last sync. It changes without a new revision."""

    @property
    def entities(self) -> list[Entity]:
        return [*BUILT_IN, *self.declared.values()]

    @property
    def pages(self) -> int:
        return sum(source.pages for source in self.sources.values())

    @property
    def vector_field(self) -> str:
        return f"vector_{self.vector_generation}"

    @classmethod
    def parse(cls, fields: dict[str, str], holder: str) -> "Catalog":
        groups: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for key in sorted(fields):
            kind, has_name, name = key.partition(":")
            if has_name:
                groups[kind][name] = fields[key]
        projects = {root: _project_record(text) for root, text in groups["project"].items()}
        if "format" not in fields:
            return cls(projects=projects)  # a first sync reserves its names before any index is made
        if fields["format"] not in map(str, range(1, FORMAT + 1)):
            raise Conflict(
                f"{holder} has data format {fields['format']}; this redisnav reads format {FORMAT}. Upgrade it."
            )
        return cls(
            revision=fields["revision"],
            format=int(fields["format"]),
            generation=int(fields["generation"]),
            vector_generation=int(fields["vector_generation"]),
            model=fields["model"],
            dims=int(fields["dims"]),
            fingerprint=tuple(map(float, fields.get("fingerprint", "").split())),
            language=fields["language"],
            passage_prefix=fields.get("passage_prefix", ""),
            sources={name: _source_record(text, int(fields["format"])) for name, text in groups["source"].items()},
            conditions={tag: Policy.model_validate_json(text) for tag, text in groups["conditions"].items()},
            declared={name: Entity(json.loads(text)) for name, text in groups["entity"].items()},
            projects=projects,
            recipes=groups["recipe"],
            managed=frozenset(groups["managed"]),
            synced={name: int(text) for name, text in groups["synced"].items()},
        )

    def require_content(self, namespace: str) -> None:
        if not self.revision:
            raise Conflict(f"Nothing is indexed in the namespace {namespace}. Run `redisnav ingest SOURCE`.")

    def agrees_with(self, model: str | None, language: str | None) -> bool:
        """A setting that is left unset follows the index."""
        return model in (None, self.model) and language in (None, self.language)

    def accepts(self, dims: int, fingerprint: tuple[float, ...]) -> bool:
        """Whether a model's vectors can be compared with the stored ones."""
        return dims == self.dims and (not self.fingerprint or math.dist(fingerprint, self.fingerprint) < _SAME_WEIGHTS)

    def check_vectors(self, dims: int, fingerprint: tuple[float, ...]) -> None:
        self.check_dimensions(dims)
        if not self.accepts(dims, fingerprint):
            raise Conflict(
                f"{self.model} is no longer the model that built the index: the same text now gets another vector. "
                "Bring the old one back (check embeddings.base_url, for a service), or run `redisnav reindex`."
            )

    def check_dimensions(self, dims: int) -> None:
        if dims != self.dims:  # RediSearch would drop the whole record without a word
            raise Conflict(
                f"{self.model} now gives {dims} dimensions, and the index has {self.dims}. Run `redisnav reindex`."
            )

    def check_settings(self, model: str | None, language: str | None) -> None:
        for name, wanted, built in (("model", model, self.model), ("language", language, self.language)):
            if self.revision and wanted and wanted != built:
                raise Conflict(
                    f"The index was built with the {name} {built}, but the settings ask for {wanted}. Run "
                    f"`redisnav reindex` to rebuild it with {wanted}, or unset REDISNAV_{name.upper()}."
                )

    def index_fields(self) -> dict[str, str]:
        return {
            "format": str(self.format),
            "generation": str(self.generation),
            "vector_generation": str(self.vector_generation),
            "model": self.model,
            "dims": str(self.dims),
            **fingerprint_field(self.fingerprint),
            "language": self.language,
            "passage_prefix": self.passage_prefix,
        }

    def all_fields(self) -> dict[str, str]:
        return {
            **self.index_fields(),
            **{
                f"source:{name}": source.model_dump_json(exclude_defaults=True) for name, source in self.sources.items()
            },
            **{f"conditions:{tag}": one.model_dump_json(exclude_defaults=True) for tag, one in self.conditions.items()},
            **{f"entity:{name}": json.dumps(entity.schema) for name, entity in self.declared.items()},
            **{f"project:{root}": one.model_dump_json(exclude_defaults=True) for root, one in self.projects.items()},
            **{f"managed:{name}": "1" for name in sorted(self.managed)},
            **{f"synced:{name}": str(time) for name, time in self.synced.items()},
        }


def fingerprint_field(fingerprint: tuple[float, ...]) -> dict[str, str]:
    return {"fingerprint": " ".join(map(str, fingerprint))}
