"""A hub in front of an agent that is not redisnav, built from the A2A SDK's own server."""

from contextlib import contextmanager

import pytest
from a2a import types
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from starlette.applications import Starlette

from redisnav import Unavailable
from standins.serving import free_port, serve

QUESTION = "  Is this *unchanged*?\n"


class OtherAgent(AgentExecutor):
    def __init__(self, *, succeeds=True):
        self.succeeds, self.questions = succeeds, []

    async def execute(self, context, event_queue):
        self.questions.append(context.get_user_input())
        await event_queue.enqueue_event(task := new_task_from_user_message(context.message))
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work(updater.new_agent_message([new_text_part("Thinking")]))
        await updater.add_artifact([new_text_part("It is.")])
        await (updater.complete() if self.succeeds else updater.failed())

    async def cancel(self, context, event_queue):
        pass

    @contextmanager
    def running(self, binding="JSONRPC"):
        url = f"http://127.0.0.1:{(port := free_port())}/"
        card = types.AgentCard(
            name="other",
            supported_interfaces=[types.AgentInterface(url=url, protocol_binding=binding, protocol_version="1.0")],
            capabilities=types.AgentCapabilities(streaming=True),
        )
        handler = DefaultRequestHandler(self, InMemoryTaskStore(), card)
        with serve(Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")]), port):
            yield url


def test_the_question_goes_unchanged_and_a_plain_answer_is_marked_unchecked(open_docs):
    progress = []
    with (agent := OtherAgent()).running() as url:
        reply = open_docs(research={"hub_url": url}).research(QUESTION, on_progress=progress.append)
    assert (agent.questions, progress) == ([QUESTION], ["Thinking"])
    assert (reply.status, reply.answer, list(reply.notices)) == ("completed", "It is.", ["unchecked"])


def test_a_failed_task_is_no_answer_and_is_not_sent_again(open_docs):
    with (agent := OtherAgent(succeeds=False)).running() as url:
        reply = open_docs(research={"hub_url": url}).research(QUESTION)
    assert (reply.status, reply.outcome, reply.answer, len(agent.questions)) == ("failed", None, "", 1)


def test_an_agent_without_json_rpc_is_named_as_the_cause(open_docs):
    with OtherAgent().running("GRPC") as url, pytest.raises(Unavailable, match="JSON-RPC"):
        open_docs(research={"hub_url": url}).research(QUESTION)
