"""A refusal as problem details (RFC 9457)."""

from http import HTTPStatus
from typing import Any

from crystalline_web.errors import Refusal

SCHEMA = {
    "type": "object",
    "required": ["status", "title", "code", "detail"],
    "properties": {
        "status": {"type": "integer"},
        "title": {"type": "string"},
        "code": {"type": "string"},
        "detail": {"type": "string"},
    },
}


def problem_details(refusal: Refusal) -> dict[str, Any]:
    return refusal.details | {
        "status": refusal.status,
        "title": HTTPStatus(refusal.status).phrase,
        "code": refusal.code,
        "detail": refusal.message,
    }
