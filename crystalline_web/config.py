"""`config.yaml`, the variables that override it, and the state folder."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

lazy from filelock import FileLock
lazy from ruamel.yaml import YAML

from crystalline_web import files
from crystalline_web.config_keys import SETTINGS, parse_switch, setting
from crystalline_web.errors import Invalid, Unreadable
lazy from crystalline_web.markup import yaml12

DOMAIN_NAME = re.compile(r"[^\W_][\w.-]{0,63}")
_DOMAIN_KEYS = ("path", "kind", "origin", "provision")
_ORIGIN = re.compile(r"([A-Za-z0-9][\w.-]*/[\w.-]+)(?:/([^@]*))?(?:@(\w\S*))?", re.ASCII)


def config_file() -> Path:
    if named := os.environ.get("CRYSTALLINE_CONFIG"):
        return Path(named).expanduser()
    return _xdg("XDG_CONFIG_HOME", ".config") / "config.yaml"


def state_dir() -> Path:
    """Where the database, keys and receipts live. Only its owner may enter it."""
    folder = _xdg("XDG_STATE_HOME", ".local/state")
    if not folder.is_dir():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _xdg(variable: str, default: str) -> Path:
    return _folder(os.environ.get(variable) or os.path.join(os.path.expanduser("~"), default))


@lru_cache(maxsize=8)
def _folder(base: str) -> Path:
    return Path(base, "crystalline")


class Origin(NamedTuple):
    """Where a team domain lives on GitHub."""

    repo: str
    path: str = ""
    branch: str = "main"
    poll_secs: int | None = None

    @classmethod
    def parse(cls, text: str) -> Origin:
        if not (match := _ORIGIN.fullmatch(text)):
            raise Invalid(f"{text!r} is not an origin; write owner/repo[/path][@branch]")
        path = (match[2] or "").strip("/")
        if path:
            files.segments(path)
        return cls(match[1], path, match[3] or "main")


class DomainEntry(NamedTuple):
    """A domain on this machine. A virtual one has a folder too, which the server alone uses."""

    name: str
    root: Path
    virtual: bool = False
    origin: Origin | None = None
    provision: bool | None = None


class Config(NamedTuple):
    domains: dict[str, DomainEntry]
    values: dict[str, Any]
    overridden: frozenset[str]
    # Domain folders as they were written, where that leads through a symlink, which may be repointed.
    linked_roots: tuple[Path, ...] = ()
    # Keys of the file that mean nothing here, such as a mistyped one.
    unread: tuple[str, ...] = ()

    def get(self, key: str) -> Any:
        return self.values[key]


def load() -> Config:
    """The configuration of this moment; the same object until the file changes."""
    path = config_file()
    return _load(path, files.stamp(path))


def site_url() -> str:
    """Where a link that leaves the server, by email or on a terminal, leads back to it."""
    settings = load()
    address = re.sub(r"^(0\.0\.0\.0|\[?::]?):(?=\d+$)", "localhost:", settings.get("service.http"))
    return str(settings.get("service.public_url") or f"http://{address}")


def forget() -> None:
    """Read the environment again at the next `load`."""
    _load.cache_clear()


@lru_cache(maxsize=1)
def _load(path: Path, _stamp: str) -> Config:
    return _parse(path, files.read(path) or b"")


def _parse(path: Path, data: bytes) -> Config:
    try:
        tree = _mapping(yaml12.load(files.decode(data).removeprefix("\ufeff")), "the file")
        values, overridden = _values(tree)
        listed = _mapping(tree.get("domains"), "domains")
        entries = {name: dict(_mapping(entry, f"domains.{name}")) for name, entry in listed.items()}
        _add_variables(entries)
        home = Path(values["domains_root"]).expanduser()
        written = [_entry(name, entry, path.parent, home) for name, entry in entries.items()]
    except Unreadable as error:
        raise error.at(path) from None
    except Invalid as error:
        raise Invalid(f"{path}: {error.message}") from None
    domains = {
        one.name: one if one.virtual else one._replace(root=Path(os.path.realpath(one.root)))
        for one in written
    }
    linked = tuple(one.root for one in written if one != domains[one.name])
    return Config(domains, values, overridden, linked, tuple(_unread(tree, entries)))


def _unread(tree: dict[str, Any], entries: dict[str, dict[str, Any]]) -> Iterator[str]:
    groups = {key.partition(".")[0] for key in SETTINGS if "." in key}
    for top, held in tree.items():
        if top in groups:
            yield from (key for name in held or () if (key := f"{top}.{name}") not in SETTINGS)
        elif top != "domains" and ("." in top or top not in SETTINGS):
            yield top
    for name, entry in entries.items():
        yield from (f"domains.{name}.{key}" for key in entry if key not in _DOMAIN_KEYS)


def _mapping(value: Any, where: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise Invalid(f"{where} must be a mapping of keys to values")
    return value or {}


def _values(tree: dict[str, Any]) -> tuple[dict[str, Any], frozenset[str]]:
    values, overridden = {}, set()
    for key, declared in SETTINGS.items():
        group, _, name = key.rpartition(".")
        given = (_mapping(tree.get(group), group) if group else tree).get(name)
        if variable := os.environ.get(declared.variable):
            given = variable
            overridden.add(key)
        values[key] = declared.default if given is None else declared.parse(given)
    return values, frozenset(overridden)


def _add_variables(entries: dict[str, dict[str, Any]]) -> None:
    for variable in sorted(os.environ):
        if match := re.fullmatch(r"CRYSTALLINE_DOMAIN_(\w+?)(_ORIGIN)?", variable):
            entry = entries.setdefault(match[1].lower().replace("_", "-"), {})
            entry["origin" if match[2] else "path"] = os.environ[variable]


def _entry(name: str, entry: dict[str, Any], base: Path, home: Path) -> DomainEntry:
    check_domain_name(name)
    given = entry.get("provision")
    provision = None if given is None else parse_switch(f"domains.{name}.provision", given)
    if str(entry.get("kind", "")).lower() == "virtual":
        return DomainEntry(name, state_dir() / "virtual" / name, virtual=True, provision=provision)
    origin = _origin(name, entry["origin"]) if entry.get("origin") else None
    if not entry.get("path") and not origin:
        raise Invalid(f"domains.{name} needs a path, an origin or kind: virtual")
    root = base / Path(str(entry["path"])).expanduser() if entry.get("path") else home / name
    return DomainEntry(name, root, origin=origin, provision=provision)


def _origin(name: str, given: Any) -> Origin:
    if isinstance(given, str):
        return Origin.parse(given)
    given = _mapping(given, f"domains.{name}.origin")
    poll = given.get("poll_secs")
    origin = Origin.parse(f"{given.get('repo')}/{given.get('path') or ''}@{given.get('branch') or 'main'}")
    return origin._replace(poll_secs=None if poll is None else SETTINGS["github.poll_secs"].parse(poll))


def check_domain_name(name: str) -> None:
    if not DOMAIN_NAME.fullmatch(name):
        raise Invalid(f"{name!r} is not a domain name; use up to 64 letters, digits, '-', '_' and '.'")


@contextmanager
def editing() -> Iterator[dict[str, Any]]:
    """Change `config.yaml` under a lock. Comments, key order and line ends survive."""
    path = Path(os.path.realpath(config_file()))
    with FileLock(state_dir() / "config.lock"):
        seen = files.read(path)
        _parse(path, seen or b"")
        before = files.decode(seen or b"")
        text = before.removeprefix("\ufeff").replace("\r\n", "\n")
        yaml = YAML()
        yaml.preserve_quotes, yaml.width = True, 4096
        loaded = yaml.load(text)
        tree = {} if loaded is None else loaded
        yield tree
        out = io.StringIO()
        yaml.dump(tree, out)
        comments = text.rstrip("\n") + "\n" if loaded is None and text.strip().startswith("#") else ""
        after = (comments + out.getvalue()).replace("\n", "\r\n" if "\r\n" in before else "\n")
        data = ("\ufeff" * before.startswith("\ufeff") + after).encode()
        _parse(path, data)
        files.replace(path, data, seen=seen)
    forget()


def branch(tree: dict[str, Any], *keys: str) -> dict[str, Any]:
    """The mapping at `keys` in a tree being edited, created where it is missing."""
    for key in keys:
        if not tree.get(key):
            tree[key] = {}
        tree = tree[key]
    return tree


def store(key: str, value: Any) -> None:
    """Write one setting; None removes it. Doors call the access action, which audits."""
    parsed = None if value is None else setting(key).parse(value)
    *group, name = setting(key).key.split(".")
    with editing() as tree:
        if parsed is None:
            branch(tree, *group).pop(name, None)
        else:
            branch(tree, *group)[name] = parsed
