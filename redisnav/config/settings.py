"""Settings: arguments first, then REDISNAV_* variables, then redisnav.toml."""

import logging
import os
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from redisnav import ids
from redisnav.config.file import Config, ConfigFile, find_config
from redisnav.config.trust import default_home, is_trusted
from redisnav.errors import Conflict, InvalidInput, describe
from redisnav.records import NO_AI, Access, Name, Names, Record, is_misspelt_label

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_LANGUAGE = "english"
_SERVER_GUARDS = {"auth", "server", "tools", "audit_log"}

Share = Annotated[float, Field(ge=0, le=1)]
OAuthScope = Annotated[str, Field(pattern=r"^[!#-\[\]-~]+$")]  # no space, quote or backslash


class Rule(Access):
    """Labels for every page whose path matches a pattern in .gitignore syntax."""

    path: Name
    source: str | None = None

    @field_validator("path")
    @classmethod
    def _is_no_page_id(cls, path: str) -> str:
        if ":" in path:
            raise ValueError("a rule's path has no source in it; set `source` beside it")
        return path

    @model_validator(mode="after")
    def _closes_what_it_means_to(self) -> "Rule":
        if misspelt := next(filter(is_misspelt_label, self.labels), None):
            raise ValueError(f"the label {misspelt!r} closes nothing; write {NO_AI!r}")
        closes = self.users or self.groups or self.categories or self.labels
        if not closes and {"users", "groups"} & self.model_fields_set:
            raise ValueError(f"an empty list of users or groups closes nothing; for nobody, set labels = [{NO_AI!r}]")
        return self

    @property
    def access(self) -> Access:
        return Access(users=self.users, groups=self.groups, categories=self.categories, labels=self.labels)

    def covers(self, source: str) -> bool:
        return self.source is None or self.source in ids.names_of_source(source)


def rules_of(file: ConfigFile) -> tuple[Rule, ...]:
    try:
        return TypeAdapter(tuple[Rule, ...]).validate_python(file.settings.get("rules", ()))
    except ValidationError as error:
        raise InvalidInput(f"A rule in {file.path} is wrong. {describe(error)}") from None


class SourceOptions(Record):
    show_denied: bool = False
    checker: Literal["gateway"] | None = None


class LiveCheck(Record):
    overfetch: PositiveInt = 3
    rounds: PositiveInt = 3
    max_candidates: PositiveInt = 100
    concurrency: PositiveInt = 8
    timeout: PositiveFloat = 5


class Gateway(Record):
    url: str
    token: SecretStr | None = None


class AtlassianSite(Record):
    url: str
    deployment: Literal["cloud", "datacenter"] = "cloud"
    token: SecretStr
    email: str | None = None
    api_url: str | None = None
    accounts: dict[str, str] = {}


class ConfluenceSite(AtlassianSite):
    public_spaces: Names = ()


class JiraSite(AtlassianSite):
    user_tokens: dict[str, SecretStr] = {}


class StaticToken(Record):
    token: SecretStr = Field(min_length=16)
    user: Name
    groups: Names = ()
    email: str | None = None
    scopes: Names | None = None


class Auth(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # a variable is read as JSON, and an audience may be digits

    issuer: str | None = None
    audience: str | Names | None = None
    jwks_url: str | None = None
    algorithms: Names = ("RS256", "ES256")
    user_claim: str = "sub"
    groups_claim: str = "groups"
    scopes_claim: Names = ("scope", "scp")
    email_verified_claim: str = "email_verified"
    default_scopes: Names = ()
    scopes: tuple[OAuthScope, ...] | None = None
    upgrade_scopes: tuple[OAuthScope, ...] = ()
    tokens: tuple[StaticToken, ...] = ()

    @property
    def is_configured(self) -> bool:
        return bool(self.issuer or self.tokens)

    @model_validator(mode="after")
    def _is_complete(self) -> "Auth":
        if (self.issuer or self.audience or self.jwks_url) and not (self.issuer and self.audience):
            raise ValueError("JWTs need both issuer and audience")
        if not all(name.startswith(("RS", "PS", "ES", "Ed")) for name in self.algorithms):
            raise ValueError("algorithms must be public-key ones, such as RS256")
        return self


class Server(Record):
    public_url: str | None = None
    allowed_hosts: Names = ()
    allow_anonymous: bool = False
    max_in_flight: PositiveInt = 64


class ModelService(Record):
    """An OpenAI-compatible service."""

    base_url: str | None = None
    api_key: SecretStr | None = None
    extra_body: dict[str, Any] = {}
    extra_headers: dict[str, SecretStr] = {}

    @property
    def key(self) -> str:
        """The openai package refuses an empty key, even for a service that needs none."""
        return self._given_key or "none"

    @property
    def secrets(self) -> list[str]:
        return [self._given_key, *(value.get_secret_value() for value in self.extra_headers.values())]

    @property
    def _given_key(self) -> str:
        """OPENAI_API_KEY stands in for `api_key`, but is never sent to another service that `base_url` names."""
        if self.api_key:
            return self.api_key.get_secret_value().strip()
        is_openai = not self.base_url or self.base_url.startswith("https://api.openai.com/")
        return os.environ.get("OPENAI_API_KEY", "").strip() if is_openai else ""


class Endpoint(ModelService):
    """For embeddings."""

    batch_size: PositiveInt = 32


class Llm(ModelService):
    model: Name
    api: Literal["chat", "responses"] | None = None
    """Unset, it is `chat` until the service recommends `responses`."""


class Research(Record):
    deadline: PositiveFloat = 120
    max_runs: PositiveInt = 4
    keep_seconds: PositiveInt = 24 * 3600
    lease_seconds: Annotated[float, Field(ge=1)] = 10
    instructions: Path | None = None
    hub_url: str | None = None


class Limits(Record):
    file_bytes: PositiveInt = 2_000_000
    site_pages: PositiveInt = 10_000
    site_bytes: PositiveInt = 500_000_000
    removal_share: Share = 0.25
    scanned_pages: NonNegativeInt = 10_000


class Settings(BaseSettings):
    """Everything that can be configured; docs/settings.md describes each field."""

    model_config = SettingsConfigDict(
        env_prefix="REDISNAV_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True, extra="forbid"
    )

    redis_url: SecretStr | None = None
    home: Path = Field(default_factory=default_home)
    namespace: str = Field(default="redisnav", pattern=r"^[A-Za-z0-9_-]{1,64}$")
    model: str | None = None
    language: str | None = None
    query_prefix: str | None = None
    passage_prefix: str | None = None
    embeddings: Endpoint = Endpoint()
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    rerank_deadline: PositiveFloat = 10
    tools: Names | None = None
    mcp_text_only: bool = False
    limits: Limits = Limits()
    package_guides: tuple[Literal["archive", "repository", "site"], ...] = ("archive", "repository", "site")

    categories: dict[str, Names] = {}
    rules: tuple[Rule, ...] = ()
    sources: dict[str, SourceOptions] = {}
    live_check: LiveCheck = LiveCheck()
    gateway: Gateway | None = None
    audit_log: Path | None = None
    auth: Auth = Auth()
    server: Server = Server()

    confluence: ConfluenceSite | None = None
    jira: JiraSite | None = None
    llm: Llm | None = None
    research: Research = Research()

    project: Path | None = None
    all_projects: bool = False
    site_authorization: dict[str, SecretStr] = {}
    add_source_uses_private_indexes: bool = False

    _rules_origin: str = ""
    _config: Config = Config()
    _untrusted_rules: tuple[Rule, ...] = ()

    @field_validator("site_authorization")
    @classmethod
    def _names_sites(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        if not all(re.fullmatch(r"https?://[^/@?#\s]+/?", site) for site in headers):
            raise ValueError("each key must be a site's address without a path, such as https://docs.example.com")
        if not all(re.fullmatch(r"\s*[!-~][ -~]*\s*", header.get_secret_value()) for header in headers.values()):
            raise ValueError("each value must be one line of ASCII, such as `Bearer TOKEN`")
        return headers

    @field_validator("model")
    @classmethod
    def _full_model_name(cls, name: str | None) -> str | None:
        return DEFAULT_MODEL if name == DEFAULT_MODEL.partition("/")[2] else name

    def checker_of(self, source: str) -> str | None:
        for file in self._config.untrusted_files:
            if not set(file.checked_sources).isdisjoint(ids.names_of_source(source)):
                return "gateway"
        return next((options.checker for options in self._options_of(source) if options.checker), None)

    def shows_denied(self, source: str) -> bool:
        return any(options.show_denied for options in self._options_of(source))

    def _options_of(self, source: str) -> list[SourceOptions]:
        return [self.sources[name] for name in ids.names_of_source(source) if name in self.sources]

    @property
    def rules_origin(self) -> str:
        """Where `rules` was set. Only that configuration may drop a rule without confirmation."""
        return self._rules_origin

    @property
    def project_file(self) -> Path | None:
        """The redisnav.toml whose origins say what this project searches."""
        return self._config.project_file

    @property
    def trust_warning(self) -> str:
        """Which settings were left out for lack of trust. Empty if none was."""
        return " ".join(
            f"{file.path} is not trusted, so these settings are left out: {', '.join(file.settings)}. "
            "Read the file, and run `redisnav trust` beside it."
            for file in self._config.untrusted_files
        )

    @property
    def untrusted_rules(self) -> tuple[Rule, ...]:
        """The rules of files that are not trusted. They close pages here, but open none and are not stored."""
        return self._untrusted_rules

    def lacks_address_of(self, service: Literal["llm", "embeddings"]) -> bool:
        """Whether only an untrusted file says where a service is. Its key and the user's text would go to OpenAI."""
        left_out = self._config.untrusted.settings.get(service) if self._config.untrusted else None
        return isinstance(left_out, dict) and "base_url" in left_out and not getattr(self, service).base_url

    def trusts_origin(self, table: dict[str, Any]) -> bool:
        """Whether the user has agreed to one `[sources.NAME]` of the project's file."""
        return self._config.is_named or bool(self.project_file and is_trusted(self.project_file, table))

    def require_access_settings(self, *, serving: bool = False) -> None:
        """Refuse to index, or to serve, without the protection that an untrusted file asks for."""
        for file in self._config.untrusted_files:
            if file.closes_pages or (serving and not _SERVER_GUARDS.isdisjoint(file.settings)):
                raise Conflict(f"{self.trust_warning} Without them, what it means to close would be open.")

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InvalidInput(
                f"A setting in redisnav.toml or a REDISNAV_* variable is wrong. {describe(error)}"
            ) from None
        except SettingsError as error:
            raise InvalidInput(f"A REDISNAV_* variable that holds a list or a table must be JSON: {error}") from None
        self._config = find_config(self.project)
        self._heed_untrusted_files()
        if "rules" in values or os.environ.get("REDISNAV_RULES"):
            self._rules_origin = "a program's Settings" if "rules" in values else "REDISNAV_RULES"
        elif file := self._config.rules_file:
            self._rules_origin = str(file.resolve())

    def _heed_untrusted_files(self) -> None:
        for file in self._config.untrusted_files:
            self._untrusted_rules += rules_of(file)
        nearest = self._config.untrusted
        # A file without origins is there to name an index, and another index would give wrong answers.
        unset = {"redis_url", "namespace"} - self.model_fields_set
        if nearest and not nearest.origins and not unset.isdisjoint(nearest.settings):
            raise Conflict(self.trust_warning)
        if self.llm and self.lacks_address_of("llm"):
            object.__setattr__(self, "llm", None)  # the settings are frozen, and research works without a model
        if self.trust_warning:
            _warn_once(self.trust_warning)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[Any, ...]:
        assert isinstance(init_settings, InitSettingsSource)
        return init_settings, env_settings, lambda: find_config(init_settings.init_kwargs.get("project")).values


@cache
def _warn_once(text: str) -> None:
    logging.getLogger("redisnav").warning(text)
