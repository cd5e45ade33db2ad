"""Our entry among a harness's session-start hooks."""

import json
import re
from collections.abc import Iterator
from typing import Any

from provisioning.harnesses.target import Target
from provisioning.settings_files import SettingsFile, jsonc

# Only the very lines that `install` writes: one that the person wrapped or extended is theirs.
_WORD = r"""(?:[\w@%+:,./-]|'[^']*'|"[^"]*")+"""
_PROGRAM = rf"""(?:[\w@%+:,./-]*/)?crystalline|'[^']*/crystalline'|{_WORD} -P -m crystalline_web"""
_OURS = re.compile(rf"(?:{_PROGRAM}) prompt system(?: --(?:format|config) {_WORD})*")


def _places(items: list[Any]) -> Iterator[tuple[list[jsonc.Step], dict[str, Any]]]:
    """Each hook that runs our command and nothing else, with the path of what must go to be rid of it."""
    for index, item in enumerate(items):
        if not isinstance(item, dict):
            continue
        if isinstance(group := item.get("hooks"), list):
            for inner, hook in _places(group):
                yield ([index] if len(group) == 1 else [index, "hooks", *inner]), hook
        elif isinstance(hook := item.get("action", item), dict) and _OURS.fullmatch(str(hook.get("command"))):
            yield [index], hook


def commands(target: Target) -> list[str]:
    file = SettingsFile(target.hook_file)
    with file.naming_errors():
        return [hook["command"] for _, hook in _places(jsonc.get(file.text, target.harness.hook.at, list))]


def put(target: Target, command: str) -> str | None:
    """Gives the status, or None when the hook was there already."""
    form, file = target.harness.hook, SettingsFile(target.hook_file)
    text = file.text
    with file.naming_errors():
        present = commands(target)
        if command in present:
            return None
        if present:
            # Only the command changes, so a timeout that the person set stays.
            old = json.dumps(present[0], ensure_ascii=False)
            text = text.replace(old, json.dumps(command, ensure_ascii=False), 1)
            if text != file.text:
                return "hook_updated" if file.save(text) else None
            text = _without_ours(text, target)
        for key, value in form.header.items():
            if key not in jsonc.load(text):
                text = jsonc.put(text, [], key, value)
        file.save(jsonc.append(text, form.at, form.entry(command)))
    return "hook_updated" if present else "hook_added"


def remove(target: Target) -> str | None:
    if not commands(target):
        return None
    form, file = target.harness.hook, SettingsFile(target.hook_file)
    text = jsonc.prune(_without_ours(file.text, target), form.at)
    nothing_left = jsonc.load(text) == form.header and not jsonc.has_comments(text)
    file.save(text)
    if nothing_left and not file.path.is_symlink():
        file.path.unlink()
    return "hook_removed"


def _without_ours(text: str, target: Target) -> str:
    at = target.harness.hook.at
    while place := next(_places(jsonc.get(text, at, list)), None):
        text = jsonc.remove(text, [*at, *place[0]])
    return text
