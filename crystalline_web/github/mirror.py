"""Copies of the Provisioning folders that lie beside a team domain in its repository."""

from collections.abc import Mapping
from contextlib import suppress

from crystalline_web import artifact_folders, files, limits, manifest
from crystalline_web.access.facts import DomainFacts
from crystalline_web.config import Origin
from crystalline_web.errors import Invalid
from crystalline_web.github import folder
from crystalline_web.github.git import Clone, Entry, blob_sha


def update(domain: DomainFacts, origin: Origin, clone: Clone, tree: Mapping[str, Entry]) -> None:
    """Make the mirror what the repository holds. Only files that differ are written."""
    current = manifest.load(domain.root)
    if not current.readable:
        return
    root = artifact_folders.mirror_root(domain.name)
    every = dict(folder.declared_folders(origin, current))
    declared = [path for path, beside in every.items() if beside]
    wanted = {
        folder.place(root, f"{path}/{inner}"): entry
        for path in declared
        for inner, entry in folder.below(tree, path).items()
        if folder.is_plain(inner) and entry.size <= limits.ATTACHMENT_BYTES
    }
    for stale in [path for path in root.rglob("*") if path.is_file() and path not in wanted]:
        folder.remove(root, stale)
    differing = [
        path
        for path, entry in wanted.items()
        if not path.is_file() or blob_sha(path.read_bytes()) != entry.sha
    ]
    blobs = clone.blobs(wanted[path].sha for path in differing)
    for path in differing:
        files.write(path, blobs[wanted[path].sha], durable=False)
    for path, entry in wanted.items():
        folder.set_mode(path, entry)
    # An empty folder retires what it held, and a missing one does not.
    for name, beside in every.items():
        with suppress(Invalid, OSError):
            within = name if beside else name.removeprefix(origin.path).lstrip("/")
            if beside or within.split("/")[0].casefold() != "reflections":
                folder.place(root if beside else domain.root, within).mkdir(parents=True, exist_ok=True)
