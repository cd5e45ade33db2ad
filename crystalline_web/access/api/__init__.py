"""The JSON API's routes for signing in, accounts, tokens, domains and who reads them."""

from crystalline_web.access.api import auth, domains, users

__all__ = ["auth", "domains", "users"]
