"""What commands, agents and skills have in common: some fields and a text."""

import json
import re
from collections.abc import Collection
from typing import Any, NamedTuple
lazy import unicodedata

from crystalline_web import files
from crystalline_web.errors import Unreadable
from crystalline_web.markup import frontmatter
from provisioning.outcome import Level
from provisioning.settings_files import toml

# Claude Code reads these two as the rest of the line, so its users write colons and brackets there unquoted.
_FREE_TEXT = re.compile(r"""^(description|argument-hint):[ \t]+([^\s"'|>].*)$""", re.MULTILINE)

_LIMITING = frozenset(
    {
        *("tools", "disallowedtools", "permissionmode", "approvalmode", "permissions", "hooks"),
        *("sandboxmode", "sandboxworkspacewrite", "approvalpolicy", "readonly", "isolation", "maxturns"),
        *("includetools", "excludetools", "enabledtools", "disabledtools", "timeoutmins"),
    }
)


class Prompt(NamedTuple):
    is_toml: bool
    fields: dict[str, Any]
    body: str
    data: bytes
    """The file itself, less a BOM, which hides the frontmatter from Codex."""
    strict: bool = True
    """Whether every YAML parser reads its frontmatter."""

    @property
    def description(self) -> str:
        return str(self.fields.get("description") or "").strip()


class Skipped(Exception):
    """The harness cannot carry this artifact."""


class Remark(NamedTuple):
    """The harnesses that it holds for are named between its text and its ending."""

    text: str
    ending: str = ""
    level: Level = "note"


class Remarks:
    """What was lost on the way into one harness."""

    def __init__(self) -> None:
        self.said: list[Remark] = []

    def say(self, text: str, *, widens: bool = False) -> None:
        ending = "; this widens what the agent may do"
        self.said.append(Remark(text, ending, "widens") if widens else Remark(text))

    def drop(self, key: str, value: Any) -> None:
        limits = re.sub("[-_]", "", key).lower() in _LIMITING and value not in (None, False, "*", ["*"])
        loosens = value in ("bypassPermissions", "acceptEdits", "danger-full-access", "yolo")
        self.say(f"the field `{key}` is dropped", widens=limits and not loosens)

    def keep(self, fields: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
        for key, value in fields.items():
            if key not in keys:
                self.drop(key, value)
        return {key: value for key, value in fields.items() if key in keys}


def read_markdown(data: bytes) -> Prompt:
    text = files.decode(data).removeprefix("\ufeff")
    files.refuse_nul(text)
    document = frontmatter.Document.parse(re.sub(r"\r\n?", "\n", text))
    try:
        fields, strict = document.meta(), True
    except Unreadable:
        fields, strict = document._replace(head=_FREE_TEXT.sub(_quoted, document.head)).meta(), False
    if isinstance(hint := fields.get("argument-hint"), list):
        fields["argument-hint"] = f"[{', '.join(map(str, hint))}]"
    return Prompt(False, fields, _trimmed(document.body), text.encode(), strict)


def _trimmed(body: str) -> str:
    return body.lstrip("\n").rstrip() + "\n"


def _quoted(line: re.Match[str]) -> str:
    unfinished = line[2].count("[") != line[2].count("]")
    return line[0] if unfinished else f"{line[1]}: {json.dumps(line[2].rstrip(), ensure_ascii=False)}"


def read_toml(data: bytes, body_key: str) -> Prompt:
    text = files.decode(data).removeprefix("\ufeff")
    fields = toml.load(text)
    if not isinstance(body := fields.pop(body_key, None), str):
        raise Unreadable(f"the key `{body_key}` must hold the text")
    return Prompt(True, fields, _trimmed(body), text.encode())


def as_markdown(fields: dict[str, Any], body: str) -> bytes:
    head = f"---\n{frontmatter.dump(fields)}---\n\n" if fields else ""
    if not fields and body.startswith("---"):
        head = "---\n---\n"
    return (head + body).encode()


def as_toml(fields: dict[str, Any]) -> bytes:
    return toml.dump(fields).encode()


def plain_name(name: str) -> str:
    """The name as the Agent Skills format and Gemini's agents need it."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", name.lower()) if not unicodedata.combining(c))
    plain = "-".join(re.findall("[a-z0-9]+", letters))
    if not plain or len(plain) > 64 or any(c.isalnum() and not c.isascii() for c in letters):
        raise Skipped("its name must be up to 64 Latin letters, digits and hyphens")
    return plain
