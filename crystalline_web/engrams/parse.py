"""One engram's text as the facts that it states. No Django."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from crystalline_web import files, manifest
from crystalline_web.errors import TooLarge, Unreadable
from crystalline_web.markup import links, outline
from crystalline_web.markup.frontmatter import Document
from crystalline_web.markup.slugs import slug

RETIRED = frozenset(["deprecated", "superseded", "archived", "legacy"])
PERMALINK_BYTES = 1024

_OBSERVATION = re.compile(r"\[([^\[\]]{1,100})\]\s+(\S.*)")
_MAY_OBSERVE = re.compile(r"-[ \t\xa0]+\[[^\[\]]{1,100}\]\s")
_RELATION = re.compile(r'(?:([^\s"\[\]]{1,100})|"([^"]{1,100})")\s+(?=\[\[)')
_HASHTAG = re.compile(r"#[^\W_][\w/-]*")
_FIRST_HEADING = re.compile(r"^ {0,3}#[ \t]|^ {0,3}=+\s*$", re.MULTILINE)
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f]")


class Observation(NamedTuple):
    category: str
    content: str
    tags: list[str]
    context: str | None
    line: int


class Reference(NamedTuple):
    """A link to an engram: a wikilink's text, an address, or the path that a markdown link leads to."""

    target: str
    # Empty for a plain link.
    relation: str
    line: int


class Parsed(NamedTuple):
    path: str
    document: Document
    meta: dict[str, Any]
    permalink: str
    title: str
    type: str
    status: str
    tags: list[str]
    observations: list[Observation]
    references: list[Reference]

    @property
    def retired(self) -> bool:
        return self.status in RETIRED

    def get(self, key: str) -> Any:
        return self.meta.get(spelling(self.meta, key))


def read_bytes(root: Path, path: str) -> bytes:
    """Whatever keeps the file from being read is raised as Unreadable."""
    try:
        return files.read(root / path) or b""
    except TooLarge as error:
        raise Unreadable(error.message) from None
    except OSError as error:
        raise Unreadable(f"the file cannot be read: {error.strerror}") from None


def parse(path: str, text: str) -> Parsed:
    files.refuse_nul(text)
    document = Document.parse(text)
    meta = document.meta()
    declared = {
        key: one_line(meta.get(spelling(meta, key))) for key in ("permalink", "title", "type", "status")
    }
    permalink = declared["permalink"].strip("/") or default_permalink(path)
    if len(permalink.encode()) > PERMALINK_BYTES:
        raise Unreadable(
            f"the permalink is over {PERMALINK_BYTES:,} bytes long", document.line_of("permalink")
        )
    return Parsed(
        path,
        document,
        meta,
        permalink,
        declared["title"] or _first_heading(document.body) or one_line(posixpath.basename(path)[:-3]),
        normal(declared["type"]) or ("manifest" if manifest.is_manifest(path) else "engram"),
        normal_status(declared["status"]),
        tag_list(meta.get(spelling(meta, "tags"))),
        *_statements(path, document),
    )


def spelling(meta: dict[str, Any], key: str) -> str:
    """The key as this frontmatter spells it: `Title` counts as `title`."""
    return key if key in meta else next((other for other in meta if other.lower() == key.lower()), key)


def one_line(value: Any) -> str:
    if value is None or isinstance(value, dict):
        return ""
    if isinstance(value, list):
        return ", ".join(map(one_line, value))
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return " ".join(_CONTROL.sub(" ", text).split())


def normal(name: str) -> str:
    """A name as it is compared and indexed: without letter case, and of bounded length."""
    key = unicodedata.normalize("NFC", one_line(name).casefold())
    return key if len(key) <= 200 else key[:150] + files.sha256(key.encode(errors="replace"))[:32]


def normal_status(status: str) -> str:
    return {"": "stable", "current": "stable"}.get(normal(status), normal(status))


def tag_list(value: Any) -> list[str]:
    items = value if isinstance(value, list) else re.split(r",|\s(?=#)", one_line(value))
    return list(dict.fromkeys(filter(None, (normal(one_line(item).lstrip("#")) for item in items))))


def default_permalink(path: str) -> str:
    """The path's slug; for a name that has none, such as `!!.md`, one made of its bytes."""
    folder, name = posixpath.split(path)
    return slug(path if slug(name) else f"{folder}/{name[:-3].encode().hex()[:40]}")


def linked_path(source: str, target: str) -> str | None:
    """The path from the domain's root that a relative markdown link in the file `source` leads to."""
    written = unquote(re.split("[#?]", target)[0])
    if not written or written.startswith("/") or re.match(r"[A-Za-z][\w+.-]*:", target):
        return None
    path = posixpath.normpath(posixpath.join(posixpath.dirname(source), written))
    return None if path.startswith("../") else path


def _first_heading(body: str) -> str:
    found = outline.headings(body) if _FIRST_HEADING.search(body) else iter(())
    return next((one_line(heading.text) for heading in found if heading.level == 1), "")


def _statements(path: str, document: Document) -> tuple[list[Observation], list[Reference]]:
    body = document.body
    code = outline.Code(body)
    targets = sorted(_targets(path, body, code))
    if not targets and not _MAY_OBSERVE.search(body):
        return [], []
    line_at = outline.line_counter(body, document.body_line)
    observations, relations = [], {}
    for text, start in outline.bullets(body, code):
        if (found := _OBSERVATION.fullmatch(text)) and found[1].strip() not in ("", "x", "X"):
            observations.append(_observation(found[1], found[2], line_at(start)))
        elif found := _RELATION.match(text):
            relations[body.index(text, start) + found.end()] = normal((found[1] or found[2]).rstrip(":"))
    return observations, [
        Reference(one_line(text), relations.get(at, ""), line_at(at)) for at, text in targets
    ]


def _targets(path: str, body: str, code: outline.Code) -> Iterator[tuple[int, str]]:
    yield from ((link.start, link.text) for link in links.wikilinks(body, code))
    yield from ((found.start, body[found.start : found.end]) for found in links.addresses(body, code))
    for link in links.links(body) if links.may_link(body, ".md") else []:
        if (target := linked_path(path, link.target)) and target.lower().endswith(".md"):
            yield link.start, target


def _observation(category: str, text: str, line: int) -> Observation:
    context = None
    if (opening := _final_parentheses(text)) > 0 and text[opening - 1].isspace():
        text, context = text[:opening].rstrip(), text[opening + 1 : -1].strip()
    pieces = re.split(r"(?<=\s)(?=\S)", text)
    tags = []
    while len(pieces) > 1 and _HASHTAG.fullmatch(pieces[-1].rstrip()):
        tags.append(pieces.pop())
    return Observation(normal(category), "".join(pieces).rstrip(), tag_list(tags[::-1]), context, line)


def _final_parentheses(text: str) -> int:
    """Where the parentheses that end the text open; -1 if it ends otherwise."""
    depth = 0
    for at in range(len(text) - 1, -1, -1) if text.endswith(")") else ():
        depth += (text[at] == ")") - (text[at] == "(")
        if depth == 0:
            return at
    return -1
