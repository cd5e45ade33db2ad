"""Django admin. It lists rows, and every write goes through the same actions as at any other door."""

from crystalline_web.access.admin import accounts, audit, domains

__all__ = ["accounts", "audit", "domains"]
