"""The policies in a manifest's frontmatter, by whichever way they are changed."""

from collections.abc import Mapping
from typing import Any

from crystalline_web import config, files, manifest
from crystalline_web.access.actions.change import audit
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import edits, folders, index, layout, signals
from crystalline_web.engrams.actions import guards
from crystalline_web.engrams.actions.change import Change, changing, existing
from crystalline_web.engrams.layout import Layout
from crystalline_web.engrams.models import Engram
from crystalline_web.errors import Conflict, Forbidden, Invalid, Unreadable
from crystalline_web.markup.emit import Switch
from crystalline_web.markup.frontmatter import Document

SET_BY_SERVER = ("reflection_home", "evolve_home", "team")


def set_policies(caller: Caller, domain: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """For an admin or a manager. None puts a policy back to its default. Gives all policies."""
    with changing(caller) as change:
        facts = change.caller.writable_domain(domain)
        change.caller.managed_domain(domain)
        path, before, text = _with_policies(facts, values)
        put_manifest(change, facts, path, text, before)
    return manifest.parse(text).policies


def record(domain: DomainFacts, values: Mapping[str, Any]) -> None:
    """The server's own note in a manifest, such as `reflection_home`."""
    with changing(Caller.owner("job")) as change:
        path, before, text = _with_policies(domain, values)
        change.put(domain, path, text.encode(), seen=before)


def _with_policies(domain: DomainFacts, values: Mapping[str, Any]) -> tuple[str, bytes | None, str]:
    folders.check_available(domain)
    path = manifest.find(domain.root).name
    before = existing(domain, path)
    written = {key: _as_written(key, value) for key, value in values.items()}
    try:
        document = Document.parse(manifest.starter(domain.name) if before is None else files.decode(before))
        return path, before, edits.with_values(document, written).text
    except Unreadable as error:
        raise error.at(path) from None


def _as_written(key: str, value: Any) -> Switch | str | None:
    manifest.check_policy(key)
    parsed = None if value is None else manifest.parse_policy(key, value)
    return Switch(parsed) if isinstance(parsed, bool) else parsed


def put_manifest(change: Change, domain: DomainFacts, path: str, text: str, before: bytes | None) -> None:
    """Every write of a manifest on a caller's behalf comes through here."""
    old_text = files.decode(before or b"")
    parsed, data = guards.checked_text(path, text)
    guards.check_permalink_free(domain, parsed.permalink, path)
    guards.check_provisioning_kept(old_text, text)
    old, new = manifest.parse(old_text), manifest.parse(text)
    changed = {key: value for key, value in new.policies.items() if value != old.policies[key]}
    if changed or not old.readable:
        change.caller.managed_domain(domain.name)
    if old.readable and (owned := [key for key in SET_BY_SERVER if key in changed]):
        raise Forbidden(f"{owned[0]} is set by the server; to change it, edit the manifest in its folder")
    known = {problem.cause for problem in old.problems}
    if fresh := [problem for problem in new.problems if problem.cause not in known]:
        raise Unreadable(fresh[0].cause, fresh[0].line, path)
    if changed.get("reflection"):
        _check_can_reflect(domain)
    change.put(domain, path, data, seen=before)
    change.index()
    if changed:
        audit(change.caller, "domain.policy", domain.name, **changed)
    if changed.get("reflection"):
        signals.reflection_switched_on.send(Engram, caller=change.caller, domain=domain)


def _check_can_reflect(domain: DomainFacts) -> None:
    if domain.virtual:
        raise Invalid(f"{domain.name} is virtual, and Reflection pages need a domain with a folder")
    if domain.origin and not config.load().get("service.public_url"):
        raise Invalid(
            "Reflection on a team domain needs service.public_url; set it with 'crystalline config set'"
        )
    if not index.holds_pages(domain):
        paths = Layout(domain.root, frozenset()).walk().stamps
        if inside := sorted(path for path in paths if layout.is_below(path, layout.PAGES)):
            count = f"{len(inside)} engrams, such as {inside[0]}" if inside[1:] else f"the engram {inside[0]}"
            raise Conflict(f"{layout.PAGES}/ holds {count}; move that out of the folder first")
