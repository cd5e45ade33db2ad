"""The documents by which skill managers and catalogs find the bundled skills. They name no domain."""

from typing import Any
from urllib.parse import urlsplit

from crystalline_web import files
from provisioning import bundled

SKILLS_PATH = "/.well-known/agent-skills"
CATALOG_PATH = "/.well-known/ai-catalog.json"
CATALOG_TYPE = "application/ai-catalog+json"

_QUERIES = {
    "crystalline": ["search my team's knowledge from the command line", "record a decision in Crystalline"],
    "crystalline-routing": ["find what the team already knows about this", "which domain covers this task"],
    "crystalline-capture": ["remember this for the team", "correct an outdated engram"],
    "crystalline-schema": ["keep notes of one type consistent", "validate engrams against a schema"],
    "crystalline-collaboration": ["share my knowledge changes as a pull request", "resolve a sync conflict"],
    "crystalline-provisioning": ["ship a skill to the whole team", "install the tools that a domain ships"],
    "crystalline-presentation": ["write a readable page from our notes", "answer comments on a page"],
    "crystalline-intelligence": ["use team knowledge from a chat client", "how do I use Crystalline's tools"],
}


def _url(name: str) -> str:
    return f"{SKILLS_PATH}/{name}/SKILL.md"


def index() -> dict[str, Any]:
    return {
        "$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json",
        "skills": [
            {
                "name": skill.name,
                "type": "skill-md",
                "description": skill.description,
                "url": _url(skill.name),
                "digest": f"sha256:{files.sha256(skill.data)}",
            }
            for skill in map(bundled.load, bundled.PUBLISHED)
        ],
    }


def catalog(origin: str) -> dict[str, Any]:
    # A colon separates the parts of the identifier, and an IPv6 address is full of them.
    publisher = (urlsplit(origin).hostname or "localhost").replace(":", "-")
    return {
        "specVersion": "1.0",
        "host": {"displayName": "Crystalline"},
        "entries": [
            {
                "identifier": f"urn:air:{publisher}:skill:{skill.name}",
                "displayName": skill.name.replace("-", " ").capitalize(),
                "type": "application/agent-skills+md",
                "url": origin + _url(skill.name),
                "description": skill.description,
                "representativeQueries": _QUERIES[skill.name],
            }
            for skill in map(bundled.load, bundled.PUBLISHED)
        ],
    }


def robots(origin: str) -> str:
    """Crawlers get the discovery documents, and the front page that links to them."""
    return (
        f"User-agent: *\nAllow: /.well-known/\nAllow: /$\nDisallow: /\n\nAgentmap: {origin}{CATALOG_PATH}\n"
    )
