"""Saying what is wrong with arguments, the same way for tools and for the API."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from crystalline_web.errors import Invalid

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def faults(errors: Iterable[Mapping[str, Any]], known: Sequence[str] = ()) -> str:
    """Pydantic's errors in one line, without the values that were sent."""
    return "; ".join(list(dict.fromkeys(_fault(error, known) for error in errors))[:5])


def _fault(error: Mapping[str, Any], known: Sequence[str]) -> str:
    where = ".".join(str(part)[:60] for part in error["loc"])
    if error["type"] == "missing":
        return f"{where} is required"
    if error["type"] == "extra_forbidden":
        return f"there is no parameter {where!r}" + (f" (there are {', '.join(known)})" if known else "")
    return f"{where}: {error['msg'][:1].lower()}{error['msg'][1:]}"


def decoded(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise Invalid("`base64` is not valid Base64") from None


def unstorable(value: Any) -> bool:
    """Whether any text in a JSON value is such that no file or database can hold it."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            if "\x00" in value if value.isascii() else _UNSTORABLE.search(value):
                return True
        elif isinstance(value, dict):
            waiting += [*value, *value.values()]
        elif isinstance(value, list):
            waiting += value
    return False
