"""One turn of an OpenAI-compatible model. It is streamed, so that a cancelled run also stops the generation."""

import re
from collections.abc import Sequence
from typing import Any

import openai
from anyio import to_thread

from redisnav.config.settings import Llm
from redisnav.errors import ModelUnavailable
from redisnav.models.service import client_options, explain_failure, reason_of, without_secrets
from redisnav.research import chat_completions, responses
from redisnav.research.conversation import History
from redisnav.research.steps import Turn


class Model:
    """A client for one model.

    It has no list of vendors. When a service refuses a request, it adapts, and remembers that until it is closed.
    """

    def __init__(self, llm: Llm, *, retries: int = 3, must_call_tools: bool = True) -> None:
        self._llm = llm
        self._client = openai.AsyncOpenAI(**client_options(llm, "llm"), max_retries=retries)
        self._create_completion = self._client.chat.completions.create  # openai imports it on first use
        self._uses_responses = llm.api == "responses"
        self._must_call_tools = must_call_tools
        self._refused: set[str] = set()

    async def aclose(self) -> None:
        await self._client.close()

    async def turn(self, number: int, history: History, tools: Sequence[dict[str, Any]]) -> Turn:
        """Ask for the model's next turn, or raise ModelUnavailable. `tools` are OpenAI function schemas."""
        while True:
            try:
                return await self._request(number, history, tools)
            except openai.APIError as error:
                if not self._adapt_to(error):
                    raise ModelUnavailable(f"The model {explain_failure(error, self._llm, 'llm')}") from None
            except ModelUnavailable as error:
                raise ModelUnavailable(without_secrets(str(error), self._llm)) from None
            except (AttributeError, LookupError, TypeError, ValueError):  # openai validates nothing
                raise ModelUnavailable(
                    "The model's reply is no stream in OpenAI's format. Check llm.base_url."
                ) from None

    async def _request(self, number: int, history: History, tools: Sequence[dict[str, Any]]) -> Turn:
        api = responses if self._uses_responses else chat_completions
        create: Any = self._create_completion
        if self._uses_responses:
            create = await to_thread.run_sync(lambda: self._client.responses.create)  # a slow import, the first time
        body = {"model": self._llm.model, **api.request_body(history, tools), **self._optional_fields()}
        async with await create(**body, stream=True, extra_body=self._llm.extra_body) as stream:
            turn: Turn = await api.read_turn(number, stream)
        return turn

    def _optional_fields(self) -> dict[str, Any]:
        """Fields that help, but that not every model takes."""
        fields: dict[str, Any] = {"tool_choice": "required"} if self._must_call_tools else {}
        if self._uses_responses:
            fields["include"] = ["reasoning.encrypted_content"]
        return {name: value for name, value in fields.items() if name not in self._refused}

    def _adapt_to(self, error: openai.APIError) -> bool:
        """Change the next request to suit a refusal, and return whether anything changed.

        It switches to the API that the refusal recommends, or drops the optional fields that it names.
        """
        if not isinstance(error, openai.BadRequestError | openai.NotFoundError | openai.UnprocessableEntityError):
            return False
        reason = reason_of(error)
        if "v1/responses" in reason and not self._llm.api and not self._uses_responses:
            self._uses_responses = True
            return True
        words = re.findall(r"\w+", reason.lower().replace("tool choice", "tool_choice"))
        named = self._optional_fields().keys() & words
        self._refused |= named
        return bool(named)
