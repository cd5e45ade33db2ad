"""What an agent's HTTP request says of itself, at `/mcp` and in the API."""

from collections.abc import Mapping
from urllib.parse import unquote

from crystalline_web.access.caller import Caller, Session

# Both values are percent-encoded where they are not ASCII.
RUN_DOMAIN = "x-crystalline-run-domain"
# Sent by a connected machine, with the name of the agent that it relays.
FORWARDED = "x-crystalline-forwarded"


def bearer_caller(headers: Mapping[str, str], door: str, agent: str = "") -> Caller:
    """With no Authorization header at all, the open tier if there is one."""
    token = None
    if (authorization := headers.get("authorization")) is not None:
        scheme, _, value = authorization.strip().partition(" ")
        token = value.strip() if scheme.lower() == "bearer" else ""
    session = Session(
        agent=agent_name(unquote(headers.get(FORWARDED, "")) or agent),
        claimed_domain=unquote(headers.get(RUN_DOMAIN, "")).strip(),
        forwarded=FORWARDED in headers,
    )
    return Caller.bearer(token, door, session)


def agent_name(given: str) -> str:
    """A client names itself, and threads and history show that name."""
    return "".join(filter(str.isprintable, given[:64])).strip() or "agent"
