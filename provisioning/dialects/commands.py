"""Slash commands: Claude Code's markdown, Gemini's TOML, and a skill where there are no commands."""

import re

from provisioning.dialects.prompt import Prompt, Remarks, as_markdown, as_toml, plain_name
from provisioning.harnesses.formats import Commands

_ARGUMENTS = {"dollar": "$ARGUMENTS", "braces": "{{args}}", "none": "$ARGUMENTS"}
_DOLLAR_SHELL = r"!`(?P<shell>[^`]+)`|```!(?P<block>(?s:.*?))```"
_MARKS = {
    # Claude Code runs !`cmd` only after white space, so `println!` in a sentence starts no shell line.
    "dollar": re.compile(rf"(?!(?<=\S)!)(?:{_DOLLAR_SHELL})|(?P<arguments>\$ARGUMENTS\b(?!\[))"),
    "braces": re.compile(
        r"!\{(?P<shell>(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}|@\{(?P<file>[^{}]+)\}|(?P<arguments>\{\{args\}\})"
    ),
}
# Text that means nothing in the author's dialect, but would run a shell or read a file in the other.
_LIVE = {"dollar": re.compile(r"(!)(`)|(```)(!)"), "braces": re.compile(r"([!@])(\{)")}
_SHELL_START = re.compile(r"(?=(![`{]|```!))")
_POSITIONAL = re.compile(r"\$ARGUMENTS\[\d+\]|\$\d\b(?![.,]\d)")


def syntax_of(prompt: Prompt) -> str:
    """Qwen writes markdown with Gemini's braces."""
    braces = prompt.is_toml or ("{{args}}" in prompt.body and "$ARGUMENTS" not in prompt.body)
    return "braces" if braces else "dollar"


def shell_lines(prompt: Prompt) -> list[str]:
    """What the text would run, in whichever dialect a harness reads it."""
    lines = []
    # Each start is tried by itself, as a harness does, so that one mark cannot hide another.
    for start in _SHELL_START.finditer(prompt.body):
        braces = start[1] == "!{"
        # What stands before a mark does not count here, since an argument can turn it into white space.
        mark = _MARKS["braces"] if braces else re.compile(_DOLLAR_SHELL)
        if found := mark.match(prompt.body, start.start()):
            lines.append(found["shell"] or found.groupdict().get("block") or "")
        elif braces:
            # Nested too deep to find its end.
            lines.append(prompt.body[start.start() + 2 :])
            break
    return [line.strip() for line in lines if line.strip()]


def render(name: str, prompt: Prompt, form: Commands, remarks: Remarks) -> tuple[str, dict[str, bytes]]:
    """The name that the command goes by, and its files below the harness's folder for commands."""
    same_syntax = syntax_of(prompt) == form.syntax
    body = prompt.body if same_syntax else _translate(prompt, form.syntax, remarks)
    keys = ("description",) if form.keys is None else form.keys
    fields = prompt.fields if form.keys is None and not prompt.is_toml else _keep(prompt, form, keys, remarks)
    unchanged = body == prompt.body and fields == prompt.fields
    if form.layout == "toml":
        own = prompt.is_toml and unchanged
        return name, {f"{name}.toml": prompt.data if own else as_toml({**fields, "prompt": body})}
    if form.layout == "markdown":
        own = not prompt.is_toml and unchanged and (prompt.strict or form.keys is None)
        return name, {f"{name}.md": prompt.data if own else as_markdown(fields, body)}
    if form.layout == "plain":
        return name.replace("/", "-"), {f"{name.replace('/', '-')}.md": as_markdown({}, body)}
    name = plain_name(name)
    description = prompt.description or f"The /{name} command."
    fields = {"name": name, **fields, "description": description[:1024], "disable-model-invocation": True}
    held = {"SKILL.md": as_markdown(fields, body), **form.extra_files}
    return name, {f"{name}/{relative}": data for relative, data in held.items()}


def _keep(prompt: Prompt, form: Commands, keys: tuple[str, ...], remarks: Remarks) -> dict[str, object]:
    fields = {key: value for key, value in prompt.fields.items() if value is not None}
    if "description" in fields:
        fields["description"] = prompt.description
    if form.layout == "skill":
        fields.pop("name", None)
    return remarks.keep(fields, keys)


def _translate(prompt: Prompt, syntax: str, remarks: Remarks) -> str:
    source = syntax_of(prompt)
    if source == "dollar" and _POSITIONAL.search(prompt.body):
        remarks.say("numbered arguments such as $0 are not filled in")
    # Text is made inert in whole stretches, since two harmless pieces can join into a mark.
    done, text, position = [], [], 0
    for match in _MARKS[source].finditer(prompt.body):
        text.append(prompt.body[position : match.start()])
        position, groups = match.end(), match.groupdict()
        shell = (groups["shell"] or groups.get("block") or "").strip()
        if groups["arguments"]:
            text.append(_ARGUMENTS[syntax])
        elif file := groups.get("file"):
            text.append(f"@{file}")
        elif mark := _shell_mark(shell, syntax):
            joined = syntax == "dollar" and match.start() and not prompt.body[match.start() - 1].isspace()
            done += [_inert("".join(text), syntax, remarks), f" {mark}" if joined else mark]
            text = []
        else:
            remarks.say(f"the shell line `{shell}` becomes an instruction to the model")
            text.append(f"(run `{shell.replace(_ARGUMENTS[source], _ARGUMENTS[syntax])}` and use its output)")
    body = "".join([*done, _inert("".join([*text, prompt.body[position:]]), syntax, remarks)])
    if syntax == "none" and "$ARGUMENTS" in body:
        body += "\nAbove, `$ARGUMENTS` stands for what the user wrote after this command.\n"
    return body


def _shell_mark(shell: str, syntax: str) -> str | None:
    """The dialects quote arguments differently, so a line that could take any is never run unasked."""
    if not shell or any(word in shell for word in _ARGUMENTS.values()) or re.search(r"\$\d", shell):
        return None
    if syntax == "dollar" and not re.search("[`\n]", shell):
        return f"!`{shell}`"
    if syntax == "braces" and _MARKS[syntax].fullmatch(f"!{{{shell}}}"):
        return f"!{{{shell}}}"
    return None


def _inert(text: str, syntax: str, remarks: Remarks) -> str:
    if syntax not in _LIVE:
        return text
    spaced, count = _LIVE[syntax].subn(lambda match: " ".join(filter(None, match.groups())), text)
    if count:
        remarks.say("a space is put into text that would otherwise run a shell or read a file")
    return spaced
