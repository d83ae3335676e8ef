"""A model that answers from the documentation, through any OpenAI-compatible service.

OPENAI_API_KEY=… python examples/openai_loop.py MODEL "How do I retry a job?"

A third argument is JSON to add to each request. OpenAI's newest models need '{"reasoning_effort": "none"}' to call
tools through this API.
"""

import json
import sys

from openai import OpenAI

from redisnav import Navigator

MAX_STEPS = 8
model, question, *more = sys.argv[1:]
options = {"model": model, "extra_body": json.loads(more[0]) if more else {}}
messages = [
    {"role": "system", "content": "Answer from the documentation, and cite the URL of each passage that you use."},
    {"role": "user", "content": question},
]

with Navigator() as docs, OpenAI() as client:
    for _ in range(MAX_STEPS):
        reply = client.chat.completions.create(messages=messages, tools=docs.openai_tools(), **options)
        message = reply.choices[0].message
        if not message.tool_calls:
            print(message.content)
            break
        messages.append(message.model_dump(exclude_none=True))  # whole, since some services want their reasoning back
        for call in message.tool_calls:
            content = docs.dispatch(call.function.name, call.function.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
    else:
        sys.exit(f"No answer after {MAX_STEPS} steps.")
