"""The skills that Crystalline itself ships."""

import os
from typing import NamedTuple

from crystalline_web import __version__, assets, files
from crystalline_web.errors import NotFound
from crystalline_web.markup.frontmatter import Document

SERVER = "crystalline"
GENERIC = "crystalline"
"""For agents that have a shell and no MCP server. `init` and skill managers install it."""
INSTALLED = (
    "crystalline-routing",
    "crystalline-capture",
    "crystalline-schema",
    "crystalline-collaboration",
    "crystalline-provisioning",
    "crystalline-presentation",
)
SERVED = (*INSTALLED, "crystalline-intelligence")
"""The last one is the others in one, for clients that load no skill from disk."""
PUBLISHED = (GENERIC, *SERVED)


class Skill(NamedTuple):
    name: str
    description: str
    data: bytes


def path(name: str) -> str:
    return os.path.join(assets.folder("skills"), name, "SKILL.md")


def load(name: str, among: tuple[str, ...] = PUBLISHED) -> Skill:
    if name not in among:
        raise NotFound(f"there is no skill {name!r}; the skills are {', '.join(among)}")
    with open(path(name), "rb") as file:
        data = file.read()
    return Skill(name, Document.parse(data.decode()).meta()["description"], data)


def stamp() -> str:
    """Changes with any upgrade, also one that keeps the version number."""
    return files.sha256(" ".join([__version__, *(files.stamp(path(name)) for name in INSTALLED)]).encode())[
        :16
    ]
