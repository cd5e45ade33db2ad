"""A domain's `reflections/` folder: whether it is served here, and the files in it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from crystalline_web import config, files, manifest
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import layout
from crystalline_web.errors import Conflict, Unavailable
from reflection.format import paths


def home_elsewhere(domain: DomainFacts) -> str:
    """The URL of the instance at which a team domain's pages live, when that is not this one."""
    home = manifest.load(domain.root).reflection_home.rstrip("/") if domain.origin else ""
    return "" if not home or home.lower() == (config.load().get("service.public_url") or "").lower() else home


def is_served(domain: DomainFacts) -> bool:
    return not domain.virtual and manifest.load(domain.root).reflection and not home_elsewhere(domain)


def require_served(domain: DomainFacts) -> DomainFacts:
    if is_served(domain):
        return domain
    if why := layout.why_unavailable(domain.root, expects_files=not domain.virtual):
        raise unavailable(domain, why)
    if home := home_elsewhere(domain):
        raise Conflict(
            f"the Reflection of {domain.name} lives at {home}; go there, or connect to it", home=home
        )
    if not manifest.load(domain.root).readable:
        raise Conflict(f"the manifest of {domain.name} cannot be read, so its pages wait until it is mended")
    raise Conflict(f"Reflection is off in {domain.name}; its manifest switches it on with 'reflection: on'")


def unavailable(domain: DomainFacts, why: str) -> Unavailable:
    return Unavailable(f"the pages of {domain.name} are unavailable, because {why}; none was dropped")


def root(domain: DomainFacts) -> Path:
    """The folder, in whatever letter case it has."""
    return files.inside(domain.root, layout.spelled(domain.root, paths.FOLDER))


def place(base: Path, relative: str) -> Path:
    """Where a page, its threads, its baseline or a file is. No symlink is followed."""
    if relative.startswith(".reflected/") and not (base / ".reflected").is_symlink():
        return files.inside(base / ".reflected", relative.removeprefix(".reflected/"))
    return files.inside(base, relative)


def move(base: Path, page: str, to: str) -> None:
    """Rename whichever of a page's files are there and not in another's way: all of them, or none.

    The page goes first. A sync sees that it has moved, and so finishes what a killed process began.
    """
    names = zip(paths.with_companions(page), paths.with_companions(to), strict=True)
    with ExitStack() as undo:
        for source, target in [(place(base, old), place(base, new)) for old, new in names]:
            if source.exists() and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                os.rename(source, target)
                undo.callback(os.rename, target, source)
        undo.pop_all()


def stamps(base: Path, page: str) -> str:
    return " ".join(files.stamp(f"{base}/{path}") for path in paths.with_companions(page))


def walk(base: Path, below: str = "") -> Iterator[str]:
    """Every plain file without a dot name. A folder that cannot be read is an error, not an empty one."""
    try:
        with os.scandir(base / below) as listed:
            entries = sorted(
                (entry for entry in listed if not entry.name.startswith(".")), key=lambda e: e.name
            )
    except FileNotFoundError, NotADirectoryError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from walk(base, f"{below}{entry.name}/")
        elif entry.is_file(follow_symlinks=False) and files.is_legible(entry.name):
            yield below + entry.name


def is_missing(base: Path) -> bool:
    return not base.is_dir() or not os.listdir(base)
