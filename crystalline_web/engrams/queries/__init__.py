"""Reading engrams. Each query takes a Caller, and what it may not read is missing."""

from crystalline_web.engrams.queries.lookup import Cited, State, cite, states

__all__ = ["Cited", "State", "cite", "states"]
