"""The share question in the browser. Only the ticked box, sent with its question's basis, is a yes."""

from collections.abc import Callable
from typing import Any

from crystalline_web.access.middleware import Request
from crystalline_web.errors import ReadersChanged, SourceTooWide
from reflection.question import NeedsYes, Question

_ANSWER = ("csrfmiddlewaretoken", "basis", "share")
UNTICKED = "the box was not ticked, so nothing was shared"


class Asked(Exception):
    """Nothing was written, and `context` is what `reflection/question.html` shows."""

    def __init__(self, request: Request, question: Question, why_again: str = "") -> None:
        carried = [
            (name, value) for name, values in request.POST.lists() if name not in _ANSWER for value in values
        ]
        self.context: dict[str, Any] = {"question": question, "carried": carried, "why_again": why_again}


def yes(request: Request) -> str | None:
    return request.POST.get("basis") if request.POST.get("share") == "yes" else None


def with_answer[Result](request: Request, write: Callable[[str | None], Result]) -> Result:
    """Write with the form's yes, if it has one. A yes that no longer counts leads to today's question."""
    why_again = UNTICKED if "basis" in request.POST else ""
    if basis := yes(request):
        try:
            return write(basis)
        except (ReadersChanged, SourceTooWide) as refusal:
            why_again = refusal.message
    try:
        return write(None)
    except NeedsYes as needed:
        raise Asked(request, needed.question, why_again) from None
