"""Moving an engram, with the links to it and the links in it."""

import posixpath
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from crystalline_web import files, manifest
from crystalline_web.access import rule
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import attachment_rules, edits, layout, parse, relink, signals, store
from crystalline_web.engrams.actions import attachments, guards
from crystalline_web.engrams.actions.change import Change, changing, existing
from crystalline_web.engrams.actions.writing import fetch
from crystalline_web.engrams.models import Engram
from crystalline_web.engrams.queries import graph, lookup
from crystalline_web.engrams.queries.lookup import Located
from crystalline_web.errors import Conflict, Forbidden, Invalid, Refusal
from crystalline_web.markup import links
from crystalline_web.markup.frontmatter import Document
from crystalline_web.markup.slugs import slug


def move(
    caller: Caller,
    domain: str,
    identifier: str,
    destination: str,
    *,
    destination_domain: str | None = None,
    permalink: str | None = None,
    update_links: bool = True,
) -> dict[str, Any]:
    """Links are rewritten wherever the caller may write. The others still resolve, by the former name."""
    with changing(caller) as change:
        old, data = fetch(change, domain, identifier, None)
        document = Document.parse(data.decode())
        new = _target(change, old, change.domain(destination_domain or domain), destination, permalink)
        new = new._replace(title=parse.parse(new.path, document.text).title)
        mover = _Mover(change, old, new)
        texts = [mover.relinked(one) for one in graph.linking_to(change.caller, old)] if update_links else []
        own_text = mover.relinked_own(document) if update_links else document
        former_names = store.all_names(old.id)
        moved = mover.move_file(own_text, data)
        rewritten = [text for text in texts if text]
        for source, before, after in rewritten:
            change.put(source.domain, source.path, after, seen=before)
        change.index()
        if engram := store.id_at(new.domain.id, new.path):
            store.remember_names(engram, former_names - store.all_names(engram))
        mover.announce([(new, data, moved), *rewritten])
    counts = {"links_rewritten": mover.count, "engrams_not_rewritten": mover.skipped}
    return {"from": _place(old), "to": _place(new), **counts}


def _place(engram: Located) -> dict[str, str]:
    return {"domain": engram.domain.name, "permalink": engram.permalink, "path": engram.path}


def _target(
    change: Change, old: Located, domain: DomainFacts, destination: str, permalink: str | None
) -> Located:
    """A destination is a file's path, with or without `.md`, or a folder that exists or ends in a slash."""
    given = destination.strip()
    if given in ("/", ".", "./"):
        given = posixpath.basename(old.path)
    elif given.endswith("/") or (domain.root / layout.spelled(domain.root, given)).is_dir():
        given = f"{given.removesuffix('/')}/{posixpath.basename(old.path)}"
    given += "" if given.lower().endswith(".md") else ".md"
    path = layout.spelled(domain.root, given)
    if manifest.is_manifest(old.path) or manifest.is_manifest(path):
        raise Forbidden("the manifest cannot be moved or replaced; edit it instead")
    guards.check_new_engram(change.caller, domain, path)
    same_file = (domain.id, path) == (old.domain.id, old.path)
    if not same_file and existing(domain, path) is not None:
        raise Conflict(f"{path} already exists in {domain.name}; choose another destination")
    follows_path = old.permalink == parse.default_permalink(old.path)
    chosen = (
        slug(permalink) if permalink else parse.default_permalink(path) if follows_path else old.permalink
    )
    if not chosen:
        raise Invalid("the permalink needs at least one letter or digit")
    if same_file and chosen == old.permalink:
        raise Invalid(f"{old.permalink} is already at {path}; give another destination or permalink")
    guards.check_permalink_free(domain, chosen, old.path if domain.id == old.domain.id else "")
    return old._replace(domain=domain, path=path, permalink=chosen)


@dataclass
class _Mover:
    change: Change
    old: Located
    new: Located
    count: int = 0
    skipped: int = 0

    def relinked(self, source: Located) -> tuple[Located, bytes, bytes] | None:
        """Another engram's bytes before and after, unless the caller may not change it.

        A link is also left where the new name would reach someone who may not read the engram.
        """
        snapshot = self.change.caller.snapshot
        if not rule.engram_readers(snapshot, source.domain) <= rule.engram_readers(snapshot, self.new.domain):
            self.skipped += 1
            return None
        try:
            source, before = fetch(self.change, source.domain.name, source.permalink, None)
            document, count = self._with_links(Document.parse(before.decode()), source, source)
            after = guards.checked_text(source.path, document.text)[1]
            if manifest.is_manifest(source.path):
                guards.check_provisioning_kept(before.decode(), document.text)
        except Refusal:
            self.skipped += 1
            return None
        self.count += count
        return (source, before, after) if count else None

    def relinked_own(self, document: Document) -> Document:
        document, count = self._with_links(document, self.old, self.new)
        self.count += count
        return document

    def move_file(self, document: Document, before: bytes) -> bytes:
        """By a rename; between domains, the new file is there before the old one goes."""
        old, new = self.old, self.new
        if parse.parse(new.path, document.text).permalink != new.permalink:
            document = edits.with_values(document, {"permalink": new.permalink})
        data = guards.checked_text(new.path, document.text)[1]
        if new.domain.id != old.domain.id:
            for path in attachment_rules.linked(new.path, document.body):
                attachments.copy(self.change, old.domain, new.domain, path)
            self.change.put(new.domain, new.path, data, seen=None)
            self.change.put(old.domain, old.path, None, seen=before)
        else:
            if new.path != old.path:
                self.change.rename(old.domain, old.path, new.path)
            self.change.put(new.domain, new.path, data, seen=before)
        return data

    def announce(self, changed: list[tuple[Located, bytes, bytes]]) -> None:
        signals.engram_moved.send(
            Engram,
            caller=self.change.caller,
            old_domain=self.old.domain,
            old_permalink=self.old.permalink,
            new_domain=self.new.domain,
            new_permalink=self.new.permalink,
            checksums={
                (one.domain.id, one.permalink): (files.sha256(before), files.sha256(after))
                for one, before, after in changed
            },
        )

    def _with_links(self, document: Document, was: Located, now: Located) -> tuple[Document, int]:
        """The text of an engram that stood at `was` and stands at `now`, with each link leading as it did."""
        references = parse.parse(was.path, document.text).references
        resolved = lookup.resolve(self.change.caller, [(was.domain, one.target) for one in references])
        has_moved, has_left = was is not now, was.domain.id != now.domain.id

        def reached(text: str) -> Located | None:
            found = resolved.get((was.domain, parse.one_line(text)))
            return self.new if found and found.id == self.old.id else found

        def wikilink(text: str) -> str | None:
            if (target := reached(text)) is None:
                return f"{was.domain.name}:{text}" if has_left and not links.split_domain(text)[0] else None
            return self._wikilink(text, target, now.domain) if target is self.new or has_left else None

        def address(text: str) -> str | None:
            return _address(self.new) if reached(text) is self.new else None

        def destination(text: str) -> str | None:
            if (path := parse.linked_path(was.path, text)) is None:
                return None
            target = reached(path)
            if target and target.domain.id != now.domain.id:
                return _address(target) + relink.fragment(text)
            from_root = attachment_rules.attachment_of(was.path, text) not in (None, path)
            if target is self.new or (
                has_moved and not from_root and not layout.is_below(text, layout.ASSETS)
            ):
                path = target.path if target else path
                return (
                    None
                    if parse.linked_path(now.path, text) == path
                    else relink.relative(now.path, path, text)
                )
            return None

        body, count = relink.relinked(document.body, wikilink, address, destination)
        return document._replace(body=body), count

    def _wikilink(self, text: str, target: Located, home: DomainFacts) -> str:
        """A link by title stays one, while that title leads to the same engram."""
        spellings = (text, links.split_domain(text)[1])
        written = next((one for one in spellings if parse.normal(one) == parse.normal(target.title)), None)
        if written:
            rival = lookup.resolve(self.change.caller, [(target.domain, written)]).get(
                (target.domain, written)
            )
            written = written if rival is None or rival.id == target.id else None
        name = written or target.permalink + (relink.fragment(text) if "#" not in self.old.title else "")
        has_prefix = parse.normal(links.split_domain(text)[0]) == parse.normal(target.domain.name)
        return name if home.id == target.domain.id and not has_prefix else f"{target.domain.name}:{name}"


def _address(engram: Located) -> str:
    permalink = "".join(quote(sign) if sign.isascii() else sign for sign in engram.permalink)
    return links.address(engram.domain.name, permalink)
