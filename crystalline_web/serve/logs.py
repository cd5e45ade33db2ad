"""Logs on standard error: a JSON object a line, or plain lines on a terminal.

The message of an exception can quote a page, a query or a token, so only its type and its frames are kept.
For the same reason a library's message is logged without the texts that it would fill in.
"""

import json
import logging
import re
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

from crystalline_web.errors import Refusal
lazy from crystalline_web.cli.output import plain

LEVEL_VARIABLE = "CRYSTALLINE_LOG_LEVEL"

_FILLED_IN = ("crystalline_web", "reflection", "provisioning", "django.request", "django.security")
_SECRETS = re.compile(r"\b(?:cm[a-z]|gh[a-z]|github_pat)_[\w-]{16,}|(?<=://)[^\s/@]+(?=@)")
_LONGEST = 500


def entry(record: logging.LogRecord) -> dict[str, Any]:
    found: dict[str, Any] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": _SECRETS.sub("[secret]", _message(record))[:_LONGEST],
        **getattr(record, "fields", {}),
    }
    if record.exc_info and (error := record.exc_info[1]):
        frames = traceback.extract_tb(record.exc_info[2])
        found |= {
            "error": _harmless(error),
            "frames": [f"{one.filename}:{one.lineno} {one.name}" for one in frames],
        }
    return found


def _message(record: logging.LogRecord) -> str:
    message = str(_harmless(record.msg))
    values = record.args if isinstance(record.args, tuple) else ()
    if record.name.startswith(_FILLED_IN):
        return message % tuple(map(_harmless, values)) if values else message
    plain = [_harmless(one) if isinstance(one, int | float | BaseException) else "…" for one in values]
    return (message % tuple(plain) if values else message).partition("\n")[0]


def _harmless(value: object) -> object:
    if isinstance(value, OSError) and value.strerror:
        return f"{type(value).__name__}: {value.strerror}"
    if isinstance(value, Refusal):
        return value.code
    return type(value).__name__ if isinstance(value, BaseException) else value


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(entry(record), default=str)


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        found = entry(record)
        frames, _ = found.pop("frames", []), found.pop("logger")
        head = f"{found.pop('time')[11:19]} {found.pop('level')}: {found.pop('message')}"
        line = " ".join([head, *(f"{key}={value}" for key, value in found.items())])
        return plain("\n    ".join([line.replace("\n", " "), *frames]))


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Plain() if sys.stderr.isatty() else _Json())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("django").handlers.clear()
    logging.getLogger("django").setLevel(logging.WARNING)
    # Django warns of every 404, which is an ordinary answer here.
    logging.getLogger("django.request").setLevel(logging.ERROR)
    for ours in _FILLED_IN[:3]:
        logging.getLogger(ours).setLevel(level.upper())
