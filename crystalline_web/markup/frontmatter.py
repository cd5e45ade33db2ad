"""A markdown file as its frontmatter and its body, edited without touching any other byte."""

import re
from functools import reduce
from typing import Any, NamedTuple

from crystalline_web.errors import Invalid, Unreadable
from crystalline_web.markup import yaml12
from crystalline_web.markup.emit import dump
from crystalline_web.markup.splice import Mapping, new_entry

__all__ = ["Document", "dump"]

BOM = "\ufeff"
_BREAK = re.compile(r"\r\n|\r|\n")
# Below blank lines, `---` opens frontmatter only if a key follows; otherwise it is a rule.
_OPENING = re.compile(r"---[ \t]*(?:\r\n|\r|\n)|\s*[\r\n]---[ \t]*(?:\r\n|\r|\n)(?=[\w-]+:\s)")
_CLOSING = re.compile(r"(?<=[\r\n])(?:---|\.\.\.)[ \t]*(?:\r\n|\r|\n|\Z)")


class Document(NamedTuple):
    bom: bool
    newline: str
    head: str
    body: str

    @classmethod
    def parse(cls, text: str) -> Document:
        """Split only. What is wrong with the frontmatter shows in `meta`."""
        bom = text.startswith(BOM)
        text = text.removeprefix(BOM)
        first_break = _BREAK.search(text)
        opening = _OPENING.match(text)
        closing = _CLOSING.search(text, opening.end()) if opening else None
        end = closing.end() if closing else 0
        return cls(bom, first_break[0] if first_break else "\n", text[:end], text[end:])

    @property
    def text(self) -> str:
        return BOM * self.bom + self.head + self.body

    @property
    def body_line(self) -> int:
        return len(_BREAK.findall(self.head)) + 1

    def meta(self) -> dict[str, Any]:
        if not self.head:
            if _OPENING.match(self.body):
                raise Unreadable("the frontmatter opens with --- and is never closed; end it with a line ---")
            return {}
        opening, inner, _ = self._parts()
        first_line = len(_BREAK.findall(opening)) + 1
        data = yaml12.load(inner, first_line)
        if data is None and _is_blank(inner):
            return {}
        if not isinstance(data, dict):
            raise Unreadable("the frontmatter must be lines of `key: value`", first_line)
        return data

    def line_of(self, key: str) -> int:
        """The file's line at which a top-level key stands; 1 if it is not there."""
        found = re.search(rf"(?<=[\r\n])[\"']?{re.escape(key)}[\"']?[ \t]*:", self.head)
        return len(_BREAK.findall(self.head, 0, found.start())) + 1 if found else 1

    def with_key(self, key: str, value: Any) -> Document:
        """Set a top-level key where it stands, or add it last."""
        before = self.meta()
        if key in before and repr(before[key]) == repr(value):
            return self
        opening, inner, closing = self._parts()
        changed = self._with_head(opening + Mapping(inner, self.newline).with_key(key, value) + closing)
        return changed._checked(key, before, inner)

    def with_keys(self, values: dict[str, Any]) -> Document:
        if self.head or self.meta() or not values:
            return reduce(lambda document, pair: document.with_key(*pair), values.items(), self)
        opening, _, closing = self._parts()
        entries = (new_entry(key, value, "", self.newline) for key, value in values.items())
        return self._replace(head=opening + "".join(entries) + closing)

    def without_key(self, key: str) -> Document:
        """Drop a top-level key, and the fences too when nothing is left between them."""
        before = self.meta()
        if key not in before:
            return self
        opening, inner, closing = self._parts()
        rest = Mapping(inner, self.newline).without_key(key)
        if not rest.replace(BOM, "").strip():
            return self._replace(head="")._with_raw_body(self.body)
        return self._with_head(opening + rest + closing)._checked(key, before, inner)

    def with_body(self, body: str) -> Document:
        """Put `body` below the frontmatter. It takes the file's line ends, unless the file mixes them."""
        ends = set(_BREAK.findall(self.body))
        return self._with_raw_body(body if len(ends) > 1 else self.in_own_line_ends(body))

    def in_own_line_ends(self, text: str) -> str:
        return _BREAK.sub(self.newline, text) if "\r" in text or self.newline != "\n" else text

    def _with_head(self, head: str) -> Document:
        return self._replace(head=head if _OPENING.match(head) else head.lstrip())

    def _with_raw_body(self, body: str) -> Document:
        head = self.head
        if not head and (_OPENING.match(body) or body.startswith(BOM)):
            head = f"---{self.newline}" * 2  # Or the body's own first lines would become frontmatter.
        elif head and body and not head.endswith(("\n", "\r")):
            head += self.newline
        return self._replace(head=head, body=body)

    def _parts(self) -> tuple[str, str, str]:
        """The opening fence, the YAML and the closing fence."""
        opening = _OPENING.match(self.head)
        closing = _CLOSING.search(self.head, opening.end()) if opening else None
        if not opening or not closing:
            return f"---{self.newline}", "", f"---{self.newline}"
        return opening[0], self.head[opening.end() : closing.start()], closing[0]

    def _checked(self, key: str, before: dict[str, Any], old_yaml: str) -> Document:
        """Anchors, explicit keys and block scalars tie entries together: then prove the rest unchanged."""
        if not any(sign in old_yaml for sign in "&?|>{\x85\u2028\u2029\ufeff"):
            return self
        try:
            if {**self.meta(), key: None} == {**before, key: None}:
                return self
        except Unreadable:
            pass
        raise Invalid(f"{key!r} cannot be changed without changing other keys; edit the file by hand")


def _is_blank(yaml_text: str) -> bool:
    return all(line.strip()[:1] in ("", "#") for line in yaml_text.splitlines())
