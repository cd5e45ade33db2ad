"""Requests to GitHub's REST API through PyGithub, with one kind of failure and no hidden waiting."""

import json
import logging
import math
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from crystalline_web.github.errors import GitHubError, NoAnswer

if TYPE_CHECKING:
    from github.Auth import Auth

TIMEOUT_SECS = 10
PAGE_SIZE = 100
_LISTING_TRIES = 4

# At debug level PyGithub logs whole replies, the one that carries a new token among them.
logging.getLogger("github.Requester").addFilter(lambda record: record.levelno > logging.DEBUG)


class Reply(NamedTuple):
    value: Any
    headers: Mapping[str, str]
    unchanged: bool = False


# By API address and quota: when a rate limit ends, and the last reply to each GET with its ETag.
_limited_until: dict[tuple[str, str], float] = {}
_last_replies: dict[tuple[str, str, str], Reply] = {}


class Api:
    """One connection under one identity, for one thread. `quota` names whose rate limit it spends."""

    def __init__(self, url: str, auth: Auth | None, quota: str) -> None:
        from github import Github

        # PyGithub's own retries would repeat a POST and sleep through a rate limit; jobs retry instead.
        self._requester = Github(
            base_url=url,
            auth=auth,
            timeout=TIMEOUT_SECS,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
            user_agent="Crystalline",
        ).requester
        self._quota = (url, quota)

    def get(self, path: str) -> Reply:
        """A conditional GET: an answer that has not changed costs no quota."""
        last = _last_replies.get((*self._quota, path))
        status, headers, value = self._request(
            "GET", path, {"If-None-Match": last.headers["etag"]} if last else {}
        )
        if status == 304 and last:
            return Reply(last.value, {**last.headers, **headers}, unchanged=True)
        if "etag" in headers:
            _last_replies[*self._quota, path] = Reply(value, headers)
        return Reply(value, headers)

    def send(self, verb: str, path: str, body: dict[str, Any]) -> Any:
        return self._request(verb, path, {}, body)[2]

    def listing(self, path: str) -> list[dict[str, Any]]:
        """Every item of a paged list, or an error.

        When someone leaves between two pages, the rest move up and one of them is skipped. So a list
        of several pages counts only once it has read the same twice.
        """
        before = None
        for _ in range(_LISTING_TRIES):
            pages = self._pages(path)
            items = [item for page in pages for item in page.value]
            if len(pages) == 1 or items == before or all(page.unchanged for page in pages):
                return items
            before = items
        raise GitHubError("the list on GitHub kept changing while it was being read")

    def _pages(self, path: str) -> list[Reply]:
        pages: list[Reply] = []
        # An ETag does not cover the Link header, so a full page may have a successor that it does not name.
        while (
            not pages
            or len(pages[-1].value) == PAGE_SIZE
            or 'rel="next"' in pages[-1].headers.get("link", "")
        ):
            pages.append(
                self.get(f"{path}{'&' if '?' in path else '?'}per_page={PAGE_SIZE}&page={len(pages) + 1}")
            )
            if not isinstance(pages[-1].value, list):
                raise GitHubError("GitHub answered with something that is not a list")
            if not pages[-1].value:
                break
        return pages

    def _request(
        self, verb: str, path: str, headers: dict[str, str], body: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, str], Any]:
        from requests import RequestException, Timeout

        if (wait := _limited_until.get(self._quota, 0) - time.time()) > 0:
            raise _rate_limited(wait)
        try:
            status, answered, text = self._requester.requestJson(verb, path, headers=headers, input=body)
        except Timeout:
            raise NoAnswer(f"GitHub did not answer within {TIMEOUT_SECS} seconds") from None
        except RequestException, RuntimeError:
            raise NoAnswer(f"GitHub cannot be reached at {self._quota[0]}") from None
        try:
            value = json.loads(text) if status != 304 else None
        except ValueError:
            raise self._failure(status, answered, "no JSON") from None
        if status not in (200, 201, 304):
            raise self._failure(status, answered, _said(value))
        return status, answered, value

    def _failure(self, status: int, headers: dict[str, str], said: str) -> GitHubError:
        if wait := _demanded_wait(status, headers, said):
            _limited_until[self._quota] = time.time() + wait
            return _rate_limited(wait)
        return GitHubError(f"GitHub answered {status} ({said})", answer=status)


def _said(value: Any) -> str:
    if not isinstance(value, dict):
        return "no message"
    causes = [error.get("message") for error in value.get("errors") or [] if isinstance(error, dict)]
    return ": ".join(str(part) for part in (value.get("message"), *causes) if part)[:300]


def _demanded_wait(status: int, headers: dict[str, str], said: str) -> float:
    """Seconds until a rate limit ends; 0 when the reply is no rate limit."""
    if status not in (403, 429):
        return 0
    if headers.get("retry-after", "").isdecimal():
        return max(1, int(headers["retry-after"]))
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(1, int(headers["x-ratelimit-reset"]) - time.time())
    return 60 if status == 429 or "rate limit" in said.lower() else 0


def _rate_limited(wait: float) -> GitHubError:
    return GitHubError(
        f"GitHub's rate limit is reached, for {math.ceil(wait)} more seconds", retry_after=wait
    )
