"""What is known of a domain's folder: whether it is there, and which of its parts hold engrams."""

import json
from typing import Any, NamedTuple

from crystalline_web import manifest
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import entries, layout, sql
from crystalline_web.engrams.layout import Layout
from crystalline_web.engrams.models import Folder
from crystalline_web.errors import Unavailable


class State(NamedTuple):
    holds_pages: bool = False
    unavailable: str = ""
    rules: dict[str, Any] = {}


def stored(domain_id: int) -> State:
    statement = "SELECT holds_pages, unavailable, rules FROM engrams_folder WHERE domain_id = %s"
    found = [
        State(bool(pages), why, json.loads(rules)) for pages, why, rules in sql.rows(statement, domain_id)
    ]
    return found[0] if found else State()


def observe(domain: DomainFacts, before: State) -> State:
    """The folder as it is now. What cannot be seen of it stays as it was."""
    if why := layout.why_unavailable(domain.root, expects_files=False):
        return before._replace(unavailable=why)
    found = manifest.load(domain.root)
    if not found.exists and (
        why := layout.why_unavailable(domain.root, expects_files=_had_files(domain, before))
    ):
        return before._replace(unavailable=why)
    pages = before.holds_pages or layout.shows_pages(domain.root, found)
    provisioning = layout.provisioning_folders(domain.root, found.provisioning.values())
    rules = {
        "version": entries.VERSION,
        "root": str(domain.root),
        "aliases": dict(found.tag_aliases) if found.readable else before.rules.get("aliases", {}),
        "provisioning": provisioning
        if found.readable
        else provisioning or before.rules.get("provisioning", []),
        # An unreadable manifest may be one that says `reflection: on`.
        "pages": pages or not found.readable,
    }
    return State(pages, "", rules)


def _had_files(domain: DomainFacts, before: State) -> bool:
    statement = "SELECT 1 FROM engrams_engram WHERE domain_id = %s LIMIT 1"
    return before.holds_pages or bool(sql.rows(statement, domain.id))


def save(domain_id: int, state: State) -> None:
    """The caller holds the write lock."""
    remembered = state._replace(holds_pages=state.holds_pages or stored(domain_id).holds_pages)
    Folder.objects.update_or_create(domain_id=domain_id, defaults=remembered._asdict())


def reader(domain: DomainFacts, state: State) -> entries.Reader:
    shape = Layout.of(domain.root, state.rules["provisioning"], pages=state.rules["pages"])
    return entries.Reader(domain.id, shape, state.rules["aliases"])


def unavailable(domain: DomainFacts, why: str) -> Unavailable:
    return Unavailable(f"the domain {domain.name} is unavailable, because {why}; nothing of it was dropped")
