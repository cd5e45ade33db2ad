"""Whether anything changed since the last reconcile, judged by stat alone."""

from collections.abc import Iterable, Mapping
from typing import Any

from crystalline_web import __version__, config
from provisioning.receipts import Installs, Provisions
from provisioning.sources import Listing


def basis(allowed: Iterable[Listing], installs: Installs) -> dict[str, Any]:
    """Take it before the artifacts are read, since that may add to a listing's `unknown`."""
    return {
        "version": __version__,
        "config": str(config.config_file()),
        "targets": [list(target) for target in installs.targets()],
        "domains": [[listing.name, sorted(listing.unknown)] for listing in allowed],
    }


def source_record(listing: Listing, hashes: Mapping[str, str]) -> dict[str, Any]:
    held = {
        key: {
            "mtime": file.mtime_ns // 10**9,
            "mtime_ns": file.mtime_ns,
            "size": file.size,
            "sha256": hashes.get(key, ""),
            **({"executable": True} if file.executable else {}),
        }
        for key, file in listing.files.items()
    }
    return {"files": held, "folders": [*listing.folders.values()], "config": str(config.config_file())}


def drifted(allowed: list[Listing], installs: Installs, provisions: Provisions) -> bool:
    if provisions.damage:
        return True
    holds_nothing = not provisions.deferred and all(holder.empty for holder in provisions.holders)
    if holds_nothing and not (allowed and installs.installs):
        return False
    return provisions.basis != basis(allowed, installs) or any(
        _differs(listing, provisions.sources.get(listing.name, {}).get("files", {})) for listing in allowed
    )


def _differs(listing: Listing, recorded: dict[str, Any]) -> bool:
    now = {key: file[1:] for key, file in listing.files.items()}
    return now != {
        key: (entry.get("mtime_ns"), entry.get("size"), "executable" in entry)
        for key, entry in recorded.items()
    }
