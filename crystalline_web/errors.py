"""Refusals: the one kind of error that every door presents to its caller."""

from typing import Any


class Refusal(Exception):
    """A request that was not carried out and changed nothing.

    The message says what to do next and names nothing that the caller may not read.
    """

    code = "invalid"
    status = 422

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.details = details

    def as_dict(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message, **self.details}


class Invalid(Refusal):
    """Bad input."""


class Unreadable(Invalid):
    """A file or text that cannot be parsed. Whoever knows its path adds it with `at`."""

    def __init__(self, cause: str, line: int = 1, path: str = "") -> None:
        super().__init__(f"{path}:{line}: {cause}" if path else f"line {line}: {cause}")
        self.cause = cause
        self.line = line
        self.path = path

    def at(self, path: object) -> Unreadable:
        return type(self)(self.cause, self.line, str(path))


class TooLarge(Refusal):
    code = "too_large"
    status = 413


class NestedTooDeep(Unreadable, TooLarge):
    """Past the limit on nesting: a limit for a write, a broken file on disk."""


class NotFound(Refusal):
    """Unknown, or hidden: the two read the same."""

    code = "not_found"
    status = 404


class Unauthenticated(Refusal):
    code = "unauthenticated"
    status = 401


class Forbidden(Refusal):
    code = "forbidden"
    status = 403


class OutsideRun(Forbidden):
    code = "outside_run"


class Conflict(Refusal):
    code = "conflict"
    status = 409


class Unavailable(Refusal):
    """A folder, the database or another server cannot be reached just now."""

    code = "unavailable"
    status = 503


class ReadersUnknown(Unavailable):
    code = "readers_unknown"


class ReadersChanged(Conflict):
    code = "readers_changed"


class SourceTooWide(Refusal):
    code = "source_too_wide"


class SourceNotOnGitHub(Refusal):
    code = "source_not_on_github"


class CopiedText(Refusal):
    code = "copied_text"
