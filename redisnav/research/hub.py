"""Hub mode: a remote A2A agent does the research. The hub adds no prompt, calls no model and stores nothing."""

from contextlib import suppress

import anyio
import httpx2
from a2a.client import Client, ClientConfig, create_client
from a2a.client.errors import A2AClientError, AgentCardResolutionError
from a2a.helpers import get_data_parts, get_message_text, get_text_parts, new_text_message
from a2a.types import CancelTaskRequest, Role, SendMessageRequest, StreamResponse, Task, TaskState
from a2a.utils.errors import A2AError
from pydantic import ValidationError

from redisnav.errors import Busy, Forbidden, RedisnavError, Unauthenticated, Unavailable
from redisnav.records import Caller
from redisnav.research.replies import ResearchReply, RunStatus
from redisnav.tools.tool import OnProgress

_CANCEL_SECONDS = 5
_ENDINGS: dict[int, RunStatus] = {
    TaskState.TASK_STATE_COMPLETED: "completed",
    TaskState.TASK_STATE_CANCELED: "cancelled",
}
_UNFINISHED = (TaskState.TASK_STATE_UNSPECIFIED, TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)
_UNCHECKED = {"unchecked": "The remote agent gave no citations, so nothing in this answer has been checked."}


async def delegate(url: str, deadline: float, question: str, caller: Caller, on_progress: OnProgress) -> ResearchReply:
    """Ask the remote agent, and wait for its reply. The question is never sent twice, even after an error."""
    task = Task()
    async with httpx2.AsyncClient(headers=_identity(caller), timeout=httpx2.Timeout(None, connect=10)) as http:
        try:
            with anyio.move_on_after(deadline):
                await _follow(await _connect(url, http), question, task, on_progress)
                return _reply(task)
        except A2AError as error:
            raise _translated(error, task) from None
    return ResearchReply(run_id=task.id, status="timed_out", notices={"timed_out": "The run met the hub's deadline."})


async def try_agent(url: str) -> str:
    """Fetch the remote agent's card, for `doctor`."""
    async with httpx2.AsyncClient(timeout=10) as http:
        try:
            await _connect(url, http)
        except A2AError as error:
            raise _translated(error, Task()) from None
    return "research.hub_url gave the card of an A2A agent."


async def _connect(url: str, http: httpx2.AsyncClient) -> Client:
    try:
        return await create_client(url, ClientConfig(httpx_client=http))
    except ValueError:
        raise Unavailable("The agent at research.hub_url does not speak A2A over JSON-RPC.") from None


async def _follow(agent: Client, question: str, task: Task, on_progress: OnProgress) -> None:
    request = SendMessageRequest(message=new_text_message(question, role=Role.ROLE_USER))
    try:
        async for event in agent.send_message(request):
            _apply(event, task)
            if task.status.state in _UNFINISHED and event.status_update.status.HasField("message"):
                await on_progress(get_message_text(task.status.message))
    finally:
        if task.id and task.status.state in _UNFINISHED:  # in A2A, closing the stream cancels nothing
            with anyio.move_on_after(_CANCEL_SECONDS, shield=True), suppress(A2AError):
                await agent.cancel_task(CancelTaskRequest(id=task.id))


def _apply(event: StreamResponse, task: Task) -> None:
    match event.WhichOneof("payload"):
        case "task":
            task.CopyFrom(event.task)
        case "status_update":
            task.status.CopyFrom(event.status_update.status)
        case "artifact_update":
            task.artifacts.append(event.artifact_update.artifact)
        case "message":
            task.artifacts.add(parts=event.message.parts)
            task.status.state = TaskState.TASK_STATE_COMPLETED


def _reply(task: Task) -> ResearchReply:
    if task.status.state in _UNFINISHED:
        raise Unavailable("The remote agent's stream ended before its task did.")
    parts = [part for artifact in task.artifacts for part in artifact.parts]
    for data in get_data_parts(parts):
        with suppress(ValidationError):
            return ResearchReply.model_validate(data)
    status, text = _ENDINGS.get(task.status.state, "failed"), "".join(get_text_parts(parts))
    if status == "completed":
        outcome = "answered" if text.strip() else "not_found"
        return ResearchReply(run_id=task.id, status=status, outcome=outcome, answer=text, notices=_UNCHECKED)
    reason = get_message_text(task.status.message) or TaskState.Name(task.status.state)
    return ResearchReply(run_id=task.id, status=status, notices={status: reason})


def _identity(caller: Caller) -> dict[str, str]:
    if caller.token:
        return {"Authorization": f"Bearer {caller.token.get_secret_value()}"}
    if caller.user or caller.groups:
        raise Unauthenticated("A hub passes on the user's bearer token, and this caller has none. Call it over HTTP.")
    return {}


def _translated(error: A2AError, task: Task) -> RedisnavError:
    if isinstance(error, AgentCardResolutionError):
        return Unavailable("research.hub_url gave no A2A agent card. Is the agent up? A hub cannot delegate to a hub.")
    if isinstance(cause := error.__cause__, httpx2.HTTPStatusError):
        status = cause.response.status_code
        kind = {401: Forbidden, 403: Forbidden, 429: Busy, 503: Busy}.get(status, Unavailable)
        return kind(f"The remote agent refused the request with HTTP {status}.")
    if isinstance(error, A2AClientError):
        return Unavailable(f"The connection to the remote agent failed. Its task: {task.id or 'none yet'}.")
    kinds = {kind.code: kind for kind in (Busy, Forbidden)}
    return kinds.get(str((error.data or {}).get("code")), Unavailable)(f"The remote agent said: {error.message}")
