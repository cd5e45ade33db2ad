"""A GitHub on loopback: REST, OAuth, real git repositories and signed webhooks."""

from tests.fake_github.server import FakeGitHub

__all__ = ["FakeGitHub"]
