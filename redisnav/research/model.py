"""One turn of an OpenAI-compatible model. It is streamed, so that a cancelled run also stops the generation."""

from collections.abc import Sequence
from typing import Any

import openai
from openai.lib.streaming.chat import ChatCompletionStreamState

from redisnav.errors import ModelUnavailable
from redisnav.research.steps import Request, Turn
from redisnav.settings import Llm

_RETRIES = 3
_ADVICE = {
    400: "It may not support tools, or its context may be too small.",
    401: "Check llm.api_key.",
    404: "Check llm.base_url and llm.model.",
    429: "Its rate limit is reached.",
}


class Model:
    """Its errors never quote the service, whose own messages may hold the key."""

    def __init__(self, llm: Llm) -> None:
        self._name = llm.model
        self._client = openai.AsyncOpenAI(base_url=llm.base_url, api_key=llm.key, max_retries=_RETRIES)
        self._completions = self._client.chat.completions

    async def close(self) -> None:
        await self._client.close()

    async def turn(self, number: int, messages: Sequence[Any], tools: Sequence[Any]) -> Turn:
        state = ChatCompletionStreamState()
        try:
            async with await self._completions.create(
                model=self._name, messages=messages, tools=tools, tool_choice="required", stream=True
            ) as stream:
                async for chunk in stream:
                    state.handle_chunk(chunk)
            choice = state.current_completion_snapshot.choices[0]
            requests = [
                Request(id=call.id, tool=call.function.name, arguments=call.function.arguments or "")
                for call in choice.message.tool_calls or ()
            ]
        except openai.APIStatusError as error:
            advice = _ADVICE.get(error.status_code, "")
            raise ModelUnavailable(f"The model answered with HTTP {error.status_code}. {advice}".strip()) from None
        except openai.APIError as error:
            raise ModelUnavailable(f"The model cannot be reached, or broke off ({type(error).__name__}).") from None
        except (AssertionError, AttributeError, LookupError, TypeError, ValueError):  # openai validates nothing
            raise ModelUnavailable("The model's reply is not a stream of chat completion chunks.") from None
        if choice.finish_reason not in ("stop", "tool_calls"):
            raise ModelUnavailable(f"The model's reply was cut short ({choice.finish_reason or 'the stream ended'}).")
        return Turn(number=number, content=choice.message.content or "", requests=requests)
