"""Our entry among a harness's session-start hooks."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from provisioning.harnesses.target import Target
from provisioning.settings_files import SettingsFile, jsonc

# Only the very lines that `install` writes: one that the person wrapped or extended is theirs.
_BARE = r"[\w@%+=:,./-]"
_WORD = rf"""(?:{_BARE}|'[^']*'|"[^"]*")+"""
_PROGRAM = rf"(?:{_BARE}*/)?crystalline|(?:{_WORD})?'[^']*/crystalline'|{_WORD} -P -m crystalline_web"
_OURS = re.compile(rf"(?:{_PROGRAM}) prompt system(?: --(?:format|config) {_WORD})*")


class _Hook(NamedTuple):
    command: str
    at: list[jsonc.Step]
    whole: list[jsonc.Step]
    """The path of what must go to be rid of it: a group goes with its only hook."""


def _ours(items: list[Any], at: list[jsonc.Step]) -> Iterator[_Hook]:
    for index, item in enumerate(items):
        here = [*at, index]
        if not isinstance(item, dict):
            continue
        if isinstance(group := item.get("hooks"), list):
            for found in _ours(group, [*here, "hooks"]):
                yield found._replace(whole=here) if len(group) == 1 else found
        elif isinstance(hook := item.get("action", item), dict) and _OURS.fullmatch(str(hook.get("command"))):
            yield _Hook(hook["command"], here if hook is item else [*here, "action"], here)


def _hooks(text: str, target: Target) -> list[_Hook]:
    """Each hook that runs our command and nothing else."""
    at = target.harness.hook.at
    return list(_ours(jsonc.get(text, at, list), [*at]))


def commands(target: Target) -> list[str]:
    file = SettingsFile(target.hook_file)
    with file.naming_errors():
        return [hook.command for hook in _hooks(file.text, target)]


def put(target: Target, command: str) -> str | None:
    """Gives the status, or None when the hook was there already."""
    form, file = target.harness.hook, SettingsFile(target.hook_file)
    text = file.text
    with file.naming_errors():
        present = _hooks(text, target)
        if any(hook.command == command for hook in present):
            return None
        if present:
            # Only the command changes, so a timeout that the person set stays.
            file.save(jsonc.replace(text, [*present[0].at, "command"], command))
            return "hook_updated"
        for key, value in form.header.items():
            if key not in jsonc.load(text):
                text = jsonc.put(text, [], key, value)
        file.save(jsonc.append(text, form.at, form.entry(command)))
    return "hook_added"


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
    while present := _hooks(text, target):
        text = jsonc.remove(text, present[0].whole)
    return text
