"""Taking secrets out of what is kept of a run."""

import re
from typing import Any

from crystalline_web.engrams import sql

REMOVED = "[secret removed]"

_SECRET = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|\Z)"
    r"|(?:cm[tl]_|gh[pousr]_|github_pat_|sk-ant-)[\w-]{16,}"
    r"|\b(?:sk-|xox[abprs]-|glpat-|AIza)[\w-]{20,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"
    r"|(?<=://)[^\s/:@]{0,200}+:[^\s/@]{1,500}+(?=@)"
)
_NAMES = r"(?:password|passwd|secret|token|api[_-]?key|credential)"
_LABELLED = re.compile(
    rf"""(\b(?:bearer|basic)[ ](?=[\w.~+/=-]{{16}})|{_NAMES}\\?["']?[ ]?[:=][ ]?\\?["']?)"""
    rf"""(?!\[secret)[^\s"'\\,]{{8,}}""",
    re.IGNORECASE,
)
_SECRET_KEY = re.compile(rf"{_NAMES}$|^authorization$", re.IGNORECASE)


def text(given: str) -> str:
    return _LABELLED.sub(rf"\1{REMOVED}", _SECRET.sub(REMOVED, sql.storable(given)))


def value(given: Any) -> Any:
    """Of anything that JSON can hold."""
    if isinstance(given, dict):
        return {
            text(str(key)): REMOVED if held and _SECRET_KEY.search(str(key)) else value(held)
            for key, held in given.items()
        }
    if isinstance(given, list | tuple):
        return list(map(value, given))
    return text(given) if isinstance(given, str) else given
