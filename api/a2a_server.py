"""Research as an A2A agent: its card, and its JSON-RPC endpoint."""

from importlib.metadata import version

from a2a import types
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.server.routes import ServerCallContextBuilder, create_jsonrpc_routes
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH, PROTOCOL_VERSION_1_0, TransportProtocol
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from redisnav import Navigator
from redisnav.records import SCOPE_PREFIX

from .a2a_tasks import ResearchTasks
from .oauth_scopes import public_url

_PATH = "/a2a"
_DESCRIPTION = "Answers a question from the documentation that the user may read, with checked citations."


class _CallContextBuilder(ServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        return ServerCallContext(state={"request": request, "headers": dict(request.headers)})


def a2a_routes(docs: Navigator) -> list[Route]:
    """A hub has none, so no chain of hubs can lead back to its start."""
    registry, researcher = docs.core.registry, docs.core.research.researcher
    if not researcher or not registry.is_fixed("research"):
        return []

    async def card(request: Request) -> Response:
        url = public_url(request, docs.settings) + _PATH
        return JSONResponse(agent_card_to_dict(_card(url, needs_token=docs.settings.auth.is_configured)))

    endpoint = create_jsonrpc_routes(ResearchTasks(registry, researcher), _PATH, _CallContextBuilder())
    return [Route(AGENT_CARD_WELL_KNOWN_PATH, card), *endpoint]


def _card(url: str, *, needs_token: bool) -> types.AgentCard:
    binding = {"protocol_binding": TransportProtocol.JSONRPC.value, "protocol_version": PROTOCOL_VERSION_1_0}
    card = types.AgentCard(
        name="redisnav",
        description=_DESCRIPTION,
        version=version("redisnav"),
        supported_interfaces=[types.AgentInterface(url=url, **binding)],
        capabilities=types.AgentCapabilities(streaming=True),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain", "application/json"],
        skills=[types.AgentSkill(id="research", name="Research", description=_DESCRIPTION, tags=["documentation"])],
    )
    if needs_token:
        card.security_schemes["bearer"].http_auth_security_scheme.scheme = "bearer"
        card.security_requirements.add().schemes["bearer"].list.append(f"{SCOPE_PREFIX}research")
    return card
