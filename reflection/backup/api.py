from typing import Any

from crystalline_web.api.base import Request, router
from reflection.backup import queries


@router.get("/domains/{domain}/reflection/backup")
def backup_status(request: Request, domain: str) -> dict[str, Any]:
    """For curators: when the last backup went out, and the held pages of their Review."""
    return queries.status(request.caller, domain)
