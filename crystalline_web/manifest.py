"""A domain's MANIFEST.md: what it is for, its policies, what it ships, and the routing block made of it."""

import os
import re
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from crystalline_web import files
from crystalline_web.config_keys import parse_switch
from crystalline_web.errors import Invalid, Refusal, Unreadable
from crystalline_web.markup import outline
from crystalline_web.markup.frontmatter import Document, dump

FILE_NAME = "MANIFEST.md"
KINDS = ("skills", "commands", "agents", "mcps")
SWITCHES = ("reflection", "read_only")
CHOICES = {"sharing": ("proposal", "direct"), "generated_indexes": ("local", "shared")}
TEXTS = ("domain_name", "reflection_home", "evolve_home", "team")
POLICIES = (*SWITCHES, *CHOICES, *TEXTS)

_OTHER_BULLET = re.compile(r"(?<![^\r\n])(?:( {1,3})[-*+]|[*+]|\d+[.)])[ \t]+\S")
_SETTLED_NS = 20_000_000
_ROUTE_CHARACTERS = 400


class Problem(NamedTuple):
    line: int
    cause: str


class Manifest(NamedTuple):
    """`provisioning` maps a kind to a checked path relative to the root, which may climb with `../`."""

    exists: bool = False
    readable: bool = True
    file_name: str = FILE_NAME
    title: str = ""
    scope: tuple[str, ...] = ()
    when_to_use: tuple[str, ...] = ()
    tag_aliases: Mapping[str, str] = MappingProxyType({})
    provisioning: Mapping[str, str] = MappingProxyType({})
    # Those of its known sections that are there, even if empty, in lower case.
    sections: frozenset[str] = frozenset()
    problems: tuple[Problem, ...] = ()
    reflection: bool = False
    read_only: bool = False
    sharing: str = "proposal"
    generated_indexes: str = "local"
    domain_name: str = ""
    reflection_home: str = ""
    evolve_home: str = ""
    team: str = ""

    @property
    def routing(self) -> tuple[str, ...]:
        return self.when_to_use or self.scope

    @property
    def declares_provisioning(self) -> bool:
        return "provisioning" in self.sections

    @property
    def policies(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in POLICIES}


_cache: dict[Path, tuple[list[str], list[str], Manifest]] = {}


def load(root: Path) -> Manifest:
    """The manifest of the domain in `root`. Never fails: see `exists`, `readable` and `problems`."""
    try:
        if (cached := _cache.get(root)) and list(map(files.stamp, cached[0])) == cached[1]:
            return cached[2]
        folder_stamp = files.stamp(root)
        path = find(root)
        watched = [str(path)] if path.name == FILE_NAME and path.exists() else [str(path), str(root)]
        stamps = [files.stamp(path), folder_stamp][: len(watched)]
        found = _read(path)
    except OSError as error:
        return _unreadable(1, f"the file cannot be read: {error.strerror}")
    # File times are coarse, so a second change just after the first could leave the stamp as it is.
    if all(abs(time.time_ns() - int(stamp.split(":")[1])) > _SETTLED_NS for stamp in stamps if stamp):
        _cache[root] = (watched, stamps, found)
    return found


def find(root: Path) -> Path:
    """The manifest's path, in whatever letter case it has; where it would go if there is none."""
    if not (root / FILE_NAME).exists() and root.is_dir():
        return root / min(filter(is_manifest, os.listdir(root)), default=FILE_NAME)
    return root / FILE_NAME


def is_manifest(relative: str) -> bool:
    return relative.casefold() == "manifest.md"


def _read(path: Path) -> Manifest:
    try:
        data = files.read(path)
        found = Manifest() if data is None else parse(files.decode(data))
    except Unreadable as error:
        found = _unreadable(error.line, error.cause)
    except Refusal as error:
        found = _unreadable(1, error.message)
    return found._replace(file_name=path.name)


def _unreadable(line: int, cause: str) -> Manifest:
    return Manifest(exists=True, readable=False, problems=(Problem(line, cause),))


def parse(text: str) -> Manifest:
    """With broken frontmatter the sections are still read, and every policy stands at its default."""
    if "\0" in text:
        return _unreadable(1, "the file holds a NUL character; save it as UTF-8 text")
    document = Document.parse(text.replace("\xa0", " "))  # Pasted text brings no-break spaces.
    problems: list[Problem] = []
    try:
        meta, readable = document.meta(), True
    except Unreadable as error:
        meta, readable = {}, False
        problems.append(Problem(error.line, error.cause))
    headings = list(outline.headings(document.body))
    sections = _sections(document, headings, problems)
    return Manifest(
        exists=True,
        readable=readable,
        title=str(meta.get("title") or next((h.text for h in headings if h.level == 1), "")),
        scope=tuple(bullet for _, bullet in sections.get("scope", [])),
        when_to_use=tuple(bullet for _, bullet in sections.get("when to use", [])),
        tag_aliases=_tag_aliases(sections.get("tag aliases", []), problems),
        provisioning=_provisioning(sections.get("provisioning", []), problems),
        sections=frozenset(sections),
        **_policies(document, meta, problems),
    )._replace(problems=tuple(sorted(problems)))


def section_spans(body: str, headings: list[outline.Heading]) -> list[tuple[str, int, int]]:
    """Each `##` section's name, as it is compared, with where the section starts and ends."""
    upper = [heading for heading in headings if heading.level <= 2]
    ends = [*(heading.start for heading in upper[1:]), len(body)]
    return [
        (" ".join(heading.text.casefold().split()), heading.start, end)
        for heading, end in zip(upper, ends, strict=False)
        if heading.level == 2
    ]


def _sections(
    document: Document, headings: list[outline.Heading], problems: list[Problem]
) -> dict[str, list[tuple[int, str]]]:
    line_at = outline.line_counter(document.body, document.body_line)
    code = outline.Code(document.body)
    bullets = [bullet for bullet in outline.bullets(document.body, code) if bullet.text]
    sections: dict[str, list[tuple[int, str]]] = {}
    for name, start, end in section_spans(document.body, headings):
        if name in ("scope", "when to use", "tag aliases", "provisioning") and name not in sections:
            sections[name] = [(line_at(at), text) for text, at in bullets if start <= at < end]
            # Prose may have lists of its own beside the bullets that count.
            if not sections[name] or name == "provisioning":
                problems += [
                    Problem(
                        line_at(one.start()),
                        "this bullet is not read; start it with `- ` in the first column",
                    )
                    for one in _OTHER_BULLET.finditer(document.body, start, end)
                    if one.start() not in code and not (sections[name] and one[1])
                ]
    return sections


def _policies(document: Document, meta: dict[str, Any], problems: list[Problem]) -> dict[str, Any]:
    policies: dict[str, Any] = {}
    for key, value in meta.items():
        name = key.lower()
        if name in POLICIES and value is not None:
            try:
                policies[name] = parse_policy(name, value)
            except Invalid as error:
                problems.append(Problem(document.line_of(key), error.message))
                if name == "read_only":
                    policies[name] = True  # Somebody meant to say something: refuse writes until it is clear.
    return policies


def check_policy(key: str) -> None:
    if key not in POLICIES:
        raise Invalid(f"there is no policy {key!r}; the policies are {', '.join(POLICIES)}")


def parse_policy(key: str, value: Any) -> bool | str:
    check_policy(key)
    if key in SWITCHES:
        return parse_switch(key, value)
    if key in CHOICES:
        if (word := str(value).strip().lower()) not in CHOICES[key]:
            raise Invalid(f"{key} must be {' or '.join(CHOICES[key])}, not {value!r}")
        return word
    if isinstance(value, dict | list):
        raise Invalid(f"{key} must be one value")
    return str(value).strip()


def _tag_aliases(bullets: list[tuple[int, str]], problems: list[Problem]) -> dict[str, str]:
    aliases: dict[str, str] = {}
    for line, text in bullets:
        names = [name.strip(" `#").casefold() for name in re.split("->|→", text)]
        if len(names) == 2 and all(names):
            aliases.setdefault(*names)
        else:
            problems.append(Problem(line, f"the tag alias {text!r} must look like `old -> new`"))
    return aliases


def _provisioning(bullets: list[tuple[int, str]], problems: list[Problem]) -> dict[str, str]:
    paths: dict[str, str] = {}
    seen = set()
    for line, text in bullets:
        kind, _, path = (part.strip(" \t`") for part in text.partition(":"))
        kind, path = kind.lower(), path.removesuffix("/")
        if kind not in KINDS:
            problems.append(Problem(line, f"{text!r} must be `kind: path`, with one of {', '.join(KINDS)}"))
        elif kind in seen:
            problems.append(Problem(line, f"{kind} is declared twice, and the first bullet counts"))
        elif re.search(r"^~|[:\\\x00-\x1f]", path) or {"", "."} & set(path.split("/")):
            rule = "relative to the manifest, without `~`, `:`, `\\`, or a `.` or empty segment"
            problems.append(Problem(line, f"the {kind} path {path!r} must be {rule}"))
        else:
            paths[kind] = path
        seen.add(kind)
    return paths


def starter(name: str) -> str:
    """A first manifest. It has no Provisioning section: that is added by hand."""
    meta = {"type": "manifest", "title": name, "permalink": "manifest", "status": "stable"}
    return (
        f"---\n{dump(meta)}tags: [manifest]\nrecorded_at: {time.strftime('%Y-%m-%d')}\n---\n\n# {name}\n\n"
        f"## Scope\n\n- What is known about {name}\n\n"
        f"## When to Use\n\n- A question or task concerns {name}\n"
    )


def routing_block(domains: Iterable[tuple[str, Manifest]]) -> str:
    """What an agent is told at the start of a session: the domains it may read, and when to use each."""
    routes = [f"- {name}: {_route(manifest)}" for name, manifest in domains]
    if not routes:
        return "Crystalline has no domain for you yet. A person adds one with `crystalline domain add`."
    return "\n".join(
        [
            "Crystalline holds this team's knowledge as engrams, in these domains:",
            *routes,
            "When a task touches one, call `search_engrams` before you answer, then `read_engram` on the "
            "best hits. Keep what will matter later with `write_engram`, in the domain where it belongs.",
        ]
    )


def _route(manifest: Manifest) -> str:
    text = " ".join("; ".join(manifest.routing).split()) or "its manifest does not say when to use it"
    text = text if len(text) <= _ROUTE_CHARACTERS else text[: _ROUTE_CHARACTERS - 1] + "…"
    return text + " (read-only)" * manifest.read_only + " (has Reflection pages)" * manifest.reflection
