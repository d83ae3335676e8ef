"""An OpenAPI 3 or Swagger 2 description: a page for the API, and a page and a command for each operation."""

import json
import re
from collections import Counter
from functools import partial
from typing import NamedTuple

from redisnav import ids
from redisnav.errors import InvalidInput
from redisnav.formats.plain_markdown import plain_markdown
from redisnav.formats.tree import Selection
from redisnav.listing import Entry, Listing
from redisnav.records import Command, Page, SourceSpec
from redisnav.sources.openapi.schemas import MAX_FIELDS, Field, Schemas, Table, items, table, text
from redisnav.text.files import parse_yaml
from redisnav.text.markdown.code import code_span, fence
from redisnav.text.markdown.inline import plain_text
from redisnav.text.markdown.split import split

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")


class Operation(NamedTuple):
    name: str
    """Such as `GET /pages/{id}`."""
    details: Table
    parameters: list[Table]

    @property
    def id(self) -> str:
        return text(self.details.get("operationId"))

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(filter(None, map(text, items(self.details.get("tags")))))

    @property
    def path(self) -> str:
        return f"{_slug(self.tags[0]) if self.tags else 'operations'}/{_slug(self.id) or _slug(self.name)}"


class OpenApi:
    def __init__(self, content: str, url: str, spec: SourceSpec) -> None:
        self._api = _parse(content, spec.origin)
        self._schemas = Schemas(self._api)
        self._selection = Selection(spec)
        self._url = spec.base_url or text(table(self._api.get("externalDocs")).get("url")) or url
        self._stamp = ids.digest(content)

    def list_pages(self) -> Listing:
        listing = Listing([Entry("index", "info", self._overview, self._stamp)])
        operations = self._operations(listing)
        claims = Counter(operation.path.lower() for operation in operations)
        for operation in operations:
            path = operation.path
            if claims[path.lower()] > 1:
                path += f"-{ids.digest(operation.name)[:6]}"
            if path in self._selection:
                listing.entries.append(Entry(path, operation.name, partial(self._page, operation, path), self._stamp))
            else:
                listing.skipped[operation.name] = "excluded"
        return listing

    def _operations(self, listing: Listing) -> list[Operation]:
        found = []
        for route, value in (table(self._api.get("webhooks")) | table(self._api.get("paths"))).items():
            item = self._schemas.resolve(value)
            if "$ref" in item:
                listing.failed[route] = InvalidInput(f"{item['$ref']} is not in this file; bundle the description")
                listing.complete = False
            for method in filter(item.__contains__, _METHODS):
                details = table(item[method])
                declared = map(self._schemas.resolve, items(item.get("parameters")) + items(details.get("parameters")))
                parameters = {(text(each.get("in")), text(each.get("name"))): each for each in declared}
                named = [parameter for (_, name), parameter in parameters.items() if name]
                found.append(Operation(f"{method.upper()} {text(route)}", details, named))
        return found

    def _overview(self) -> Page:
        info = table(self._api.get("info"))
        servers = [text(table(server).get("url")) for server in items(self._api.get("servers"))]
        servers.append(text(self._api.get("host")) + text(self._api.get("basePath")))
        schemes = table(self._api.get("components")).get("securitySchemes") or self._api.get("securityDefinitions")
        parts = [
            _prose(info.get("description")),
            _section("Servers", "\n".join(f"- {code_span(server)}" for server in servers if server)),
            _section("Authentication", _list([_scheme(*scheme) for scheme in table(schemes).items()])),
            _section("Tags", _list([_tag(table(tag)) for tag in items(self._api.get("tags"))])),
        ]
        return Page(path="index", title=text(info.get("title")) or "API", markdown=_join(parts), url=self._url)

    def _page(self, operation: Operation, path: str) -> Page:
        details = operation.details
        title = " ".join(text(details.get("summary")).split()) or operation.name
        description = _prose(details.get("description"))
        parameters = [parameter for parameter in operation.parameters if parameter.get("in") != "body"]
        body = next((each for each in operation.parameters if each not in parameters), details.get("requestBody"))
        responses = table(details.get("responses"))
        parts = [
            fence(operation.name, "http"),
            "**Deprecated.**" * (details.get("deprecated") is True),
            description,
            operation.id and f"Operation id: {code_span(operation.id)}",
            _section("Parameters", _list([self._parameter(parameter) for parameter in parameters])),
            _section("Request body", self._payload(body, "", levels=2)),
            _section("Responses", _join([self._payload(responses[code], code, levels=1) for code in responses])),
            _section("Authorization", _security(details.get("security", self._api.get("security")))),
        ]
        command = Command(
            name=operation.name,
            aliases=(operation.id,) if operation.id else (),
            syntax=operation.name,
            summary=title,
            group=next(iter(operation.tags), ""),
            arguments=tuple(map(self._argument, parameters)),
        )
        return Page(
            path=path,
            title=title,
            markdown=_join(parts),
            url=text(table(details.get("externalDocs")).get("url")) or self._url,
            summary=plain_text(description.partition("\n\n")[0]) or title,
            tags=operation.tags,
            commands=(command,),
        )

    def _parameter(self, parameter: Table) -> Field:
        traits = self._schemas.traits(parameter.get("schema", parameter), required=parameter.get("required") is True)
        return Field(text(parameter["name"]), [text(parameter.get("in")), *traits], text(parameter.get("description")))

    def _argument(self, parameter: Table) -> Table:
        return {
            "name": text(parameter["name"]),
            "type": self._schemas.type_name(parameter.get("schema", parameter)),
            "in": text(parameter.get("in")),
            "optional": parameter.get("required") is not True,
        }

    def _payload(self, value: object, status: str, levels: int) -> str:
        """Describe a request body or a response.

        An error response lists no fields, since errors share a few schemas.
        """
        payload = self._schemas.resolve(value)
        media = {kind: table(content).get("schema") for kind, content in table(payload.get("content")).items()}
        schema = next(filter(None, media.values()), payload.get("schema"))
        shape = ", ".join(filter(None, [self._schemas.type_name(schema), *map(code_span, media)])) if schema else ""
        opening = f"{status and f'**{status}**'} {shape and f'({shape})'}".strip()
        fields = [] if status.startswith(("4", "5")) else self._schemas.fields(schema, levels)
        return _join([_beside(opening, _prose(payload.get("description"))), _list(fields)])


def _parse(content: str, origin: str) -> Table:
    try:
        api = table(json.loads(content) if content.lstrip().startswith("{") else parse_yaml(content))
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{origin} is not valid JSON: {error}") from None
    except InvalidInput as error:
        raise InvalidInput(f"{origin}: {error}") from None
    if "openapi" not in api and "swagger" not in api:
        raise InvalidInput(f"{origin} is not an OpenAPI description: it has no `openapi` or `swagger` key.")
    return api


def _slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name).strip("-.")


def _prose(value: object) -> str:
    """A description, with any fence that it leaves open closed, so that it cannot swallow what follows."""
    return "".join(split(plain_markdown(re.sub(r"\r\n?", "\n", text(value))), lambda _: True))


def _beside(label: str, prose: str) -> str:
    """Put the prose on the label's line, or below it if it starts with a fence, list, table or heading."""
    return (label + ("\n\n" if re.match(r"```|~~~|[-*] |[|#>]|1\. ", prose) else " ") + prose).strip()


def _join(parts: list[str]) -> str:
    return "\n\n".join(filter(None, parts))


def _section(title: str, body: str) -> str:
    return body and f"## {title}\n\n{body}"


def _list(fields: list[Field]) -> str:
    lines = []
    for name, traits, description in fields[:MAX_FIELDS]:
        label = code_span(name) + (f" ({', '.join(filter(None, traits))})" if any(traits) else "")
        lines.append("- " + re.sub(r"\n(?=.)", "\n  ", _beside(label + ":" * bool(description), _prose(description))))
    return "\n".join(lines + ["- … and more"] * (len(fields) > MAX_FIELDS))


def _scheme(name: str, value: object) -> Field:
    scheme = table(value)
    traits = [text(scheme.get(key)) for key in ("type", "scheme", "in", "name")]
    return Field(name, traits, text(scheme.get("description")))


def _tag(tag: Table) -> Field:
    return Field(text(tag.get("name")), [], text(tag.get("description")))


def _security(requirements: object) -> str:
    schemes = (scheme for requirement in items(requirements) for scheme in table(requirement).items())
    return _list([Field(name, [code_span(text(scope)) for scope in items(scopes)], "") for name, scopes in schemes])
