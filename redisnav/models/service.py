"""What embedding and language models share as clients of an OpenAI-compatible service: connecting, and its errors."""

import re
from typing import Any

import httpx2
import openai

from redisnav.config.settings import ModelService
from redisnav.errors import ModelUnavailable

_MAX_REASON = 400
_KEY_FRAGMENT = 8
_ADVICE_BY_STATUS = {
    401: "Check {table}.api_key.",
    403: "Check {table}.api_key, and that it may use this model.",
    404: "Check {table}.base_url, which usually ends in /v1, and {model}.",
    405: "Check {table}.base_url, which usually ends in /v1.",
    429: "Its rate limit or quota is reached.",
}
# Services disagree on the status for these, so the words of their reason decide.
_ADVICE_BY_REASON = {
    r"api.?key": "Check {table}.api_key.",
    r"batch.?size": "Lower {table}.batch_size.",
    r"v1/responses": 'Set {table}.api to "responses".',
}
_BAD_REQUEST = "Check {model}. {table}.extra_body adds fields to each request, or replaces them."


def client_options(service: ModelService, table: str) -> dict[str, Any]:
    """The arguments for an openai client. `table` is the service's name in the settings."""
    headers = {name: value.get_secret_value() for name, value in service.extra_headers.items()}
    if not all(re.fullmatch(r"[ -~]*", secret) for secret in (service.key, *headers.values())):
        raise ModelUnavailable(f"{table}.api_key and {table}.extra_headers must be one line of ASCII each.")
    if service.base_url and not _is_address(service.base_url):
        raise ModelUnavailable(f"{table}.base_url must be an address that starts with https:// or http://.")
    return {"base_url": service.base_url, "api_key": service.key, "default_headers": headers}


def explain_failure(error: openai.APIError, service: ModelService, table: str) -> str:
    """Say what the service did, with its own reason and the setting to change, but with no part of a secret."""
    where = f"at {error.request.url.host}"
    if isinstance(error, openai.APIConnectionError):
        # The messages of other causes can quote a header.
        cause = error.__cause__ if isinstance(error.__cause__, httpx2.ConnectError) else error
        return f"{where} cannot be reached, or broke off: {str(cause).rstrip('.')}. Check {table}.base_url."
    reason = without_secrets(reason_of(error), service)
    if not isinstance(error, openai.APIStatusError):
        return f"{where} failed while it answered: {reason}"
    advice = _advice(error, reason).format(table=table, model="llm.model" if table == "llm" else "model")
    return f"{where} answered HTTP {error.status_code}: {reason.rstrip('.')}. {advice}".rstrip()


def reason_of(error: openai.APIError) -> str:
    """The service's message, code and parameter. It may hold the key."""
    body: Any = error.body
    if isinstance(body, list) and body:  # Gemini
        body = body[0].get("error", body[0]) if isinstance(body[0], dict) else body[0]
    if not isinstance(body, dict):
        return str(body or "no reason given")
    details = ", ".join(f"{name} {body[name]}" for name in ("code", "param") if isinstance(body.get(name), str))
    message = str(body.get("message") or body.get("detail") or body)
    return f"{message.rstrip('.')} ({details})" if details else message


def without_secrets(text: str, service: ModelService) -> str:
    """One short line, without the words that hold part of a secret. Services quote keys whole, cut or masked."""
    parts = [part for secret in service.secrets for part in secret.split()]
    fragments = [part[at : at + _KEY_FRAGMENT] for part in parts for at in range(len(part) - _KEY_FRAGMENT + 1)]
    # A short key counts only as a whole word: it is often a placeholder such as "x".
    whole_words = [rf"(?<!\w){re.escape(part)}(?!\w)" for part in parts]
    secret = re.compile("|".join([r"\*\*\*", *map(re.escape, fragments), *whole_words]))
    words = text.encode(errors="replace").decode().split(maxsplit=_MAX_REASON)[:_MAX_REASON]
    line = " ".join("[key]" if secret.search(word) else word for word in words)
    return line if len(line) <= _MAX_REASON else f"{line[:_MAX_REASON]}…"


def _advice(error: openai.APIStatusError, reason: str) -> str:
    status = error.status_code
    if status == 429 or status >= 500:
        return _ADVICE_BY_STATUS.get(status, "")
    if status in (404, 405) and error.request.url.path.endswith("/responses"):
        return 'Check {model}. If the service has no Responses API, set {table}.api to "chat".'
    by_reason = (advice for words, advice in _ADVICE_BY_REASON.items() if re.search(words, reason, re.IGNORECASE))
    return next(by_reason, _ADVICE_BY_STATUS.get(status, _BAD_REQUEST))


def _is_address(url: str) -> bool:
    try:
        return httpx2.URL(url).scheme in ("http", "https")
    except httpx2.InvalidURL:
        return False
