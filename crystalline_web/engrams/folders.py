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
    found = manifest.load(domain.root)
    if why := _why_unavailable(domain, found):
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


def check_available(domain: DomainFacts) -> None:
    """A write must not bring a vanished folder back, empty but for one file."""
    if why := _why_unavailable(domain, manifest.load(domain.root)):
        raise unavailable(domain, why)


def _why_unavailable(domain: DomainFacts, found: manifest.Manifest) -> str:
    if found.exists and found.readable:
        return ""
    indexed = sql.rows("SELECT 1 FROM engrams_engram WHERE domain_id = %s LIMIT 1", domain.id)
    return layout.why_unavailable(domain.root, expects_files=bool(indexed) or stored(domain.id).holds_pages)


def save(domain_id: int, state: State) -> None:
    """The caller holds the write lock."""
    remembered = state._replace(holds_pages=state.holds_pages or stored(domain_id).holds_pages)
    Folder.objects.update_or_create(domain_id=domain_id, defaults=remembered._asdict())


def reader(domain: DomainFacts, state: State) -> entries.Reader:
    shape = Layout.of(domain.root, state.rules["provisioning"], pages=state.rules["pages"])
    return entries.Reader(domain.id, shape, state.rules["aliases"])


def unavailable(domain: DomainFacts, why: str) -> Unavailable:
    return Unavailable(f"the domain {domain.name} is unavailable, because {why}; nothing of it was dropped")
