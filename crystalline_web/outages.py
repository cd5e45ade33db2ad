"""A failure of the disk or the database, as the refusal that every door gives for it."""

from django.db import DatabaseError, InterfaceError

from crystalline_web.errors import Unavailable


def as_unavailable(error: BaseException | None) -> Unavailable | None:
    """The error's own message is left out: it may name what the caller must not read."""
    if isinstance(error, DatabaseError | InterfaceError):
        return Unavailable("the database cannot be used just now; try again")
    if isinstance(error, OSError) and error.strerror:
        return Unavailable(f"the server could not use its disk ({error.strerror}); tell an admin")
    return None
