"""The files in a domain's `assets/`. They are read by whoever reads its engrams."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from crystalline_web import files, limits
from crystalline_web.access.caller import Caller
from crystalline_web.engrams import layout
from crystalline_web.engrams.attachment_rules import MEDIA_TYPES, TEXT_EXTENSIONS, extension, find, in_assets
from crystalline_web.errors import NotFound
from crystalline_web.markup.links import address


class Attachment(NamedTuple):
    path: str
    data: bytes

    @property
    def media_type(self) -> str:
        return MEDIA_TYPES[extension(self.path)]

    @property
    def text(self) -> str | None:
        """None unless it is UTF-8 text of a textual kind."""
        try:
            return self.data.decode() if extension(self.path) in TEXT_EXTENSIONS else None
        except UnicodeDecodeError:
            return None


def read(caller: Caller, domain: str, path: str) -> Attachment:
    root = caller.domain(domain).root
    if (found := find(root, path)) and (
        data := files.read(root / found, limits.ATTACHMENT_BYTES)
    ) is not None:
        return Attachment(found, data)
    raise NotFound(f"there is no attachment {path!r} in {domain}")


def listing(caller: Caller, domain: str) -> dict[str, Any]:
    root = caller.domain(domain).root
    top = root / layout.spelled(root, layout.ASSETS)
    found = []
    for folder, subfolders, names in () if top.is_symlink() else os.walk(top):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for place in (Path(folder, name) for name in names):
            if path := find(root, place.relative_to(root).as_posix()):
                found.append(describe(domain, path, place.stat().st_size))
    return {"domain": domain, "count": len(found), "attachments": sorted(found, key=lambda one: one["path"])}


def describe(domain: str, path: str, size: int) -> dict[str, Any]:
    url = address(domain, in_assets(path))
    return {
        "domain": domain,
        "path": path,
        "url": url,
        "size": size,
        "media_type": MEDIA_TYPES[extension(path)],
    }
