"""What HTTP and MCP targets share: how a question becomes a request, and a reply a trace."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from string import Template
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from jsonpath_ng.exceptions import JSONPathError
from jsonpath_ng.ext.parser import parse as parse_jsonpath

from redisnav.errors import InvalidInput
from redisnav.evaluation.adapter import Adapter, TargetOptions
from redisnav.evaluation.golden import GoldenQuestion
from redisnav.evaluation.own_targets import search_arguments
from redisnav.evaluation.trace import DEPTH, RetrievalTrace, Stopwatch, ToolCall
from redisnav.models.tokens import count_tokens

_PLACEHOLDER = "{question}"
_OWN_REQUEST = json.dumps({"query": _PLACEHOLDER, "limit": DEPTH})
_OWN_RESULTS = "$.results[*].page_id"
_SECONDS = 60
_MIN_SECRET = 6  # shorter values, such as a limit, would blot out ordinary text


class Exchange:
    """Builds a remote target's requests and parses its replies. The defaults suit redisnav's own `search`."""

    def __init__(self, options: TargetOptions) -> None:
        self._options = options
        self.timeout = options.timeout or _SECONDS
        self.headers = dict(map(_parse_header, options.header))
        self._template = _parse_request(options.request or _OWN_REQUEST)
        if options.results and options.pattern:
            raise InvalidInput("Give --results for a reply in JSON, or --pattern for one in text, but not both.")
        try:
            self._path = parse_jsonpath(options.results or _OWN_RESULTS)
            self._pattern = re.compile(options.pattern) if options.pattern else None
        except JSONPathError as error:
            raise InvalidInput(f"--results must be a JSONPath, such as {_OWN_RESULTS}: {error}") from None
        except re.error as error:
            raise InvalidInput(f"--pattern must be a regular expression: {error}") from None

    def arguments(self, question: GoldenQuestion) -> dict[str, Any]:
        if not self._options.request:
            return search_arguments(question, self._options.max_tokens, for_pages=not question.is_about_words)
        filled: dict[str, Any] = json.loads(self._template.replace(_PLACEHOLDER, json.dumps(question.question)[1:-1]))
        return filled

    def secrets(self, *others: str) -> list[str]:
        """Return the values to redact: any that is sent may be a credential, and a server may repeat it in an error."""
        fixed = [text for text in _strings(json.loads(self._template)) if _PLACEHOLDER not in text]
        words = [word for value in self.headers.values() for word in re.split(r"[\s;=]+", value)]
        values = [value for value in (*fixed, *words, *others) if len(value) >= _MIN_SECRET]
        # A result that becomes a page id is in lower case.
        return [form for value in values for form in {value, value.lower(), quote(value, safe="")}]

    def adapter(self, name: str, tool: str, send: Callable[[GoldenQuestion], str], secrets: list[str]) -> Adapter:
        def retrieve(question: GoldenQuestion) -> RetrievalTrace:
            watch = Stopwatch()
            reply = send(question)
            latency, (results, sufficient) = watch.milliseconds, self._read(reply)
            return RetrievalTrace(
                page_ids=results,
                text=self._text(reply),
                tool_calls=[ToolCall(tool=tool)],
                latency_ms=latency,
                tokens=count_tokens(reply),
                sufficient=sufficient,
            )

        return Adapter(name, retrieve, version=repr(self.headers), secrets=secrets, raw=send)

    def _text(self, reply: str) -> str:
        """Return the text to look for answer spans in: redisnav's passages, or every string of another reply."""
        if self._pattern:
            return reply
        data = json.loads(reply)
        if not self._options.results and isinstance(data, dict):
            hits = (one for hit in data.get("results") or () for one in (hit, *hit.get("more", ())))
            data = [[one.get("heading"), one.get("text")] for one in hits]
        return "\n\n".join(_strings(data))

    def _read(self, reply: str) -> tuple[list[Any], bool | None]:
        if self._pattern:
            return [match[1 if self._pattern.groups else 0] for match in self._pattern.finditer(reply)], None
        try:
            data = json.loads(reply)
        except ValueError:
            raise InvalidInput("The reply is not JSON. For a reply in text, give --pattern.") from None
        results = [match.value for match in self._path.find(data)]
        if not all(isinstance(result, str | int) for result in results):
            raise InvalidInput("--results must select the id, URL or path of each result, and nothing else.")
        sufficient = data.get("sufficient") if isinstance(data, dict) else None
        return results, sufficient if isinstance(sufficient, bool) else None


def split_secrets(url: str) -> tuple[str, list[str]]:
    """The URL without its user, password and query, and the values that those held."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0:
            shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
            credentials = [unquote(part) for part in (parts.username, parts.password) if part]
            return shown, [*credentials, *(value for _, value in parse_qsl(parts.query))]
    raise InvalidInput("The target's URL needs a host, and a port that is a number if it has one.")


def _parse_header(text: str) -> tuple[str, str]:
    """Parse `Name: value`. Variables are expanded here, so that a token need not show in the list of processes."""
    try:
        text = Template(text).substitute(os.environ)
    except KeyError as error:
        raise InvalidInput(f"--header names the variable {error}, which is not set.") from None
    except ValueError:
        raise InvalidInput("In --header, write a dollar sign as $$.") from None
    if not (header := re.fullmatch(r"([\w-]+):\s*([!-~][ -~]*)", text.strip(), re.ASCII)):
        raise InvalidInput("--header must have the form 'Name: value', in ASCII.")
    return header[1], header[2]


def _parse_request(text: str) -> str:
    try:
        template = json.loads(text)
    except ValueError as error:
        raise InvalidInput(f"--request is not valid JSON: {error}. The default is {_OWN_REQUEST}") from None
    if not isinstance(template, dict) or _PLACEHOLDER not in text:
        raise InvalidInput(f"--request must be a JSON object with {_PLACEHOLDER} in it, such as {_OWN_REQUEST}")
    return text


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
