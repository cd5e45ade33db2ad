"""How GitHub fails. No message holds a secret: each is written here, or cleaned first."""

from crystalline_web.errors import Unavailable


class GitHubError(Unavailable):
    """GitHub did not do what was asked. `retry_after` is the least wait that it demands, in seconds."""

    def __init__(self, message: str, *, answer: int | None = None, retry_after: float = 0) -> None:
        super().__init__(message)
        self.answer = answer
        self.retry_after = retry_after


class NoAnswer(GitHubError):
    """GitHub is down or too slow, so the next request would only wait as long."""


class PushRejected(GitHubError):
    """The branch moved meanwhile, or a rule of the repository forbids the push."""
