"""What each model service refuses, and how its replies differ, after its documentation and its users' reports."""

import json
from dataclasses import dataclass

_FIELDS = {"model", "messages", "tools", "tool_choice", "stream", "temperature", "max_completion_tokens"}
_RESPONSES_FIELDS = {
    "model",
    "input",
    "instructions",
    "tools",
    "tool_choice",
    "stream",
    "store",
    "include",
    "reasoning",
}
_MESSAGE_FIELDS = {"role", "content", "tool_calls", "tool_call_id"}


class Refused(Exception):
    def __init__(self, message, *, status=400, code=None, param=None):
        self.status, self.error = status, {"message": message, "code": code, "param": param}


@dataclass(frozen=True)
class Profile:
    has_responses_api: bool = False
    reasons: bool = False
    """As OpenAI's reasoning models: no temperature, and tools with reasoning only through the Responses API."""
    refuses_forced_tools: str = ""
    refuses_unknown_fields: bool = False
    refuses_empty_text: bool = False
    thinks_in: str = ""
    """The field of a message that holds its reasoning."""
    needs_its_thinking_back: bool = False
    signs_calls: bool = False
    call_index: str = "counted"
    """In a stream: `counted`, `absent` or `zero`."""
    ends_calls_with: str = "tool_calls"
    error_shape: str = "nested"

    def error_body(self, error):
        if self.error_shape == "listed":
            return [{"error": {"code": 400, "message": error["message"], "status": "INVALID_ARGUMENT"}}]
        return {"object": "error", **error} if self.error_shape == "flat" else {"error": error}

    def check_chat(self, body):
        if self.reasons and body.get("tools") and body.get("reasoning_effort") != "none":
            raise Refused(
                "Function tools with reasoning_effort are not supported in /v1/chat/completions. "
                "Use /v1/responses, or set reasoning_effort to 'none'.",
                param="reasoning_effort",
            )
        self._check_options(body, _FIELDS | {"reasoning_effort"})
        unanswered = []
        for message in body["messages"]:
            if message["role"] == "tool" and message["tool_call_id"] in unanswered:
                unanswered.remove(message["tool_call_id"])
            elif unanswered or message["role"] == "tool":
                raise Refused("Each tool call must be followed by its result.", param="messages")
            elif message["role"] == "assistant":
                self._check_own_message(message)
                unanswered = [call["id"] for call in message.get("tool_calls", [])]

    def check_responses(self, body):
        if not self.has_responses_api:
            raise Refused("Not Found", status=404)
        self._check_options(body, _RESPONSES_FIELDS)
        if body.get("include") and not self.reasons:
            raise Refused("Encrypted content is not supported with this model.", param="include")
        for number, tool in enumerate(body["tools"]):
            if "name" not in tool:
                raise Refused(f"Missing required parameter: 'tools[{number}].name'.")
            if tool.get("strict", True) and set(tool["parameters"]["properties"]) - set(tool["parameters"]["required"]):
                raise Refused(f"In strict mode, {tool['name']} must require each of its properties.")
        self._check_items(body["input"], is_stored=body.get("store", True))

    def _check_options(self, body, known):
        if self.reasons and body.get("temperature", 1) != 1:
            raise Refused("Only a temperature of 1 is supported.", code="unsupported_value", param="temperature")
        if self.refuses_unknown_fields and (unknown := body.keys() - known):
            raise Refused(f"Unknown parameter: '{min(unknown)}'.", code="unknown_parameter", param=min(unknown))
        if self.refuses_forced_tools and body.get("tool_choice", "auto") not in ("auto", "none"):
            raise Refused(self.refuses_forced_tools, code="invalid_request_error")

    def _check_own_message(self, message):
        calls = message.get("tool_calls", [])
        if self.refuses_empty_text and (message.get("content") == "" or not (message.get("content") or calls)):
            raise Refused("Text content blocks must be non-empty.")
        if self.refuses_unknown_fields and (unknown := message.keys() - _MESSAGE_FIELDS):
            raise Refused(f"Unknown parameter: 'messages.{min(unknown)}'.")
        if self.needs_its_thinking_back and calls and message.get(self.thinks_in) != thought_before(calls[0]["id"]):
            raise Refused(f"The {self.thinks_in} in the thinking mode must be passed back to the API.")
        if self.signs_calls and calls and calls[0].get("extra_content") != signature_of(calls[0]["id"]):
            raise Refused("Function call is missing a thought_signature.")
        for call in calls:
            if call.keys() - {"id", "type", "function", "extra_content"}:
                raise Refused("A tool call has an unknown field.")
            try:
                json.loads(call["function"]["arguments"])
            except ValueError:
                raise Refused("The arguments of a tool call are not JSON.") from None

    def _check_items(self, items, is_stored):
        kinds = [item.get("type") for item in items]
        calls, outputs = (
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        if calls != outputs:
            raise Refused("No tool output found for a function call.", param="input")
        for before, item in zip([None, *kinds], items, strict=False):
            if item.get("type") == "reasoning" and not (is_stored or item.get("encrypted_content")):
                raise Refused(f"Item with id '{item['id']}' not found.", status=404, param="input")
            if self.reasons and item.get("type") == "function_call" and before not in ("reasoning", "function_call"):
                raise Refused("A function call was provided without its required 'reasoning' item.", param="input")


def thought_before(call_id):
    return f"I should make {call_id}."


def signature_of(call_id):
    return {"google": {"thought_signature": f"signature-of-{call_id}"}}


PROFILES = {
    "openai": Profile(has_responses_api=True, refuses_unknown_fields=True),
    "openai-reasoning": Profile(has_responses_api=True, refuses_unknown_fields=True, reasons=True),
    "anthropic": Profile(
        refuses_forced_tools="Thinking may not be enabled when tool_choice forces tool use.", refuses_empty_text=True
    ),
    "gemini": Profile(signs_calls=True, call_index="absent", ends_calls_with="stop", error_shape="listed"),
    "deepseek": Profile(
        refuses_forced_tools="Thinking mode does not support this tool_choice",
        thinks_in="reasoning_content",
        needs_its_thinking_back=True,
    ),
    "qwen": Profile(
        refuses_forced_tools="In thinking mode, the tool_choice parameter cannot be required.",
        thinks_in="reasoning_content",
    ),
    "ollama": Profile(thinks_in="reasoning", call_index="zero"),
    "vllm": Profile(thinks_in="reasoning", error_shape="flat"),
}
