"""A2A's methods on research runs. A task is a run, so any worker can answer for it, and only to its owner."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, cast

from a2a import types
from a2a.helpers import get_message_text, new_artifact, new_data_part, new_text_message, new_text_part
from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers import RequestHandler
from a2a.types import TaskState
from a2a.utils import errors
from starlette.requests import Request

from redisnav.errors import Forbidden, InvalidInput, NotFound, RedisnavError
from redisnav.records import Caller
from redisnav.research.replies import ResearchReply
from redisnav.research.researcher import Researcher
from redisnav.research.run import Run
from redisnav.tools.registry import Registry
from redisnav.tools.tool import ignore_progress

from .tool_calls import call_tool, find_tool

_POLL_SECONDS = 0.1
_MAX_CONTEXT_ID = 1000
_WHOLE_REPLY = 100_000
_STATES = {
    "running": TaskState.TASK_STATE_WORKING,
    "completed": TaskState.TASK_STATE_COMPLETED,
    "cancelled": TaskState.TASK_STATE_CANCELED,
    "timed_out": TaskState.TASK_STATE_FAILED,
    "failed": TaskState.TASK_STATE_FAILED,
}
_ERRORS: dict[type[RedisnavError], type[errors.A2AError]] = {
    InvalidInput: errors.InvalidParamsError,
    NotFound: errors.TaskNotFoundError,
    Forbidden: errors.InvalidRequestError,
}


class ResearchTasks(RequestHandler):
    """The context's state holds the HTTP `request`, with its verified caller."""

    def __init__(self, registry: Registry, researcher: Researcher) -> None:
        self._registry = registry
        self._researcher = researcher

    async def on_message_send(self, params: types.SendMessageRequest, context: ServerCallContext) -> types.Task:
        task = await self._start(params.message, context)
        if params.configuration.return_immediately:
            return task
        async for _ in self._progress(task.id, context, stop_on_disconnect=True):
            pass
        return await self._call_on_run(task.id, "research_get", context)

    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        async for event in self._events(await self._start(params.message, context), context):
            yield event

    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        task = await self._call_on_run(params.id, "research_get", context)
        if task.status.state != TaskState.TASK_STATE_WORKING:
            raise errors.UnsupportedOperationError("The task has ended. GetTask gives its result.")
        async for event in self._events(task, context):
            yield event

    async def on_get_task(self, params: types.GetTaskRequest, context: ServerCallContext) -> types.Task:
        return await self._call_on_run(params.id, "research_get", context)

    async def on_cancel_task(self, params: types.CancelTaskRequest, context: ServerCallContext) -> types.Task:
        task = await self._call_on_run(params.id, "research_stop", context)
        if task.status.state != TaskState.TASK_STATE_CANCELED:
            raise errors.TaskNotCancelableError("The task has already ended.")
        return task

    async def on_list_tasks(self, params: Any, context: ServerCallContext) -> NoReturn:
        raise errors.UnsupportedOperationError("Tasks are not listed. Keep the id of each.")

    async def on_get_extended_agent_card(self, params: Any, context: ServerCallContext) -> NoReturn:
        raise errors.UnsupportedOperationError("There is no extended card.")

    async def _no_push(self, params: Any, context: ServerCallContext) -> NoReturn:
        raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = on_get_task_push_notification_config = _no_push
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _no_push

    async def _start(self, message: types.Message, context: ServerCallContext) -> types.Task:
        if message.task_id:
            raise errors.UnsupportedOperationError("A task takes one question. Send the next without a taskId.")
        if len(message.context_id) > _MAX_CONTEXT_ID:
            raise errors.InvalidParamsError(f"A contextId may have {_MAX_CONTEXT_ID} characters at most.")
        reply = await self._call("research_start", context, question=get_message_text(message))
        if message.context_id:
            with _translated_errors():
                await asyncio.to_thread(
                    self._researcher.set_context, reply.run_id, message.context_id, _caller(context)
                )
        return _task(reply, message.context_id)

    async def _call_on_run(self, run_id: str, tool: str, context: ServerCallContext) -> types.Task:
        reply = await self._call(tool, context, run_id=run_id, max_tokens=_WHOLE_REPLY)
        return _task(reply, (await self._load(run_id, context)).context_id)

    async def _load(self, run_id: str, context: ServerCallContext) -> Run:
        with _translated_errors():
            return await asyncio.to_thread(self._researcher.load, run_id, _caller(context))

    async def _call(self, name: str, context: ServerCallContext, **arguments: str | int) -> ResearchReply:
        caller = _caller(context)
        with _translated_errors():
            tool = await find_tool(self._registry, name, caller)
            return cast(ResearchReply, await call_tool(self._registry, tool, arguments, caller, ignore_progress))

    async def _events(self, task: types.Task, context: ServerCallContext) -> AsyncGenerator[Event]:
        ids: dict[str, Any] = {"task_id": task.id, "context_id": task.context_id}
        yield task
        async for line in self._progress(task.id, context):
            status = types.TaskStatus(state=TaskState.TASK_STATE_WORKING, message=new_text_message(line, **ids))
            yield types.TaskStatusUpdateEvent(**ids, status=status)
        ended = await self._call_on_run(task.id, "research_get", context)
        for artifact in ended.artifacts:
            yield types.TaskArtifactUpdateEvent(**ids, artifact=artifact, last_chunk=True)
        yield types.TaskStatusUpdateEvent(**ids, status=ended.status)

    async def _progress(
        self, run_id: str, context: ServerCallContext, *, stop_on_disconnect: bool = False
    ) -> AsyncGenerator[str]:
        """Each line of progress, until the run ends. It is read from Redis, since another worker may have the run."""
        request: Request = context.state["request"]
        lines: list[str] = []
        while True:
            run = await self._load(run_id, context)
            for line in run.progress.splitlines()[len(lines) :]:
                lines.append(line)
                yield line
            if run.status != "running":
                return
            if stop_on_disconnect and await request.is_disconnected():
                await self._call_on_run(run_id, "research_stop", context)
            await asyncio.sleep(_POLL_SECONDS)


def _caller(context: ServerCallContext) -> Caller:
    caller: Caller = context.state["request"].state.caller
    return caller


def _task(run: ResearchReply, context_id: str) -> types.Task:
    """A task for which the client named no context is a context of its own."""
    status = types.TaskStatus(state=_STATES[run.status])
    task = types.Task(id=run.run_id, context_id=context_id or run.run_id, status=status)
    if run.status != "running":
        parts = [new_text_part(run.as_text()), new_data_part(run.model_dump(mode="json"))]
        task.artifacts.append(new_artifact(parts, "answer", artifact_id="answer"))
    if reason := run.notices.get(run.status):
        task.status.message.CopyFrom(new_text_message(reason, task_id=task.id, context_id=task.context_id))
    return task


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except RedisnavError as error:
        raise _ERRORS.get(type(error), errors.InternalError)(str(error), {"code": error.code}) from None
