"""Subagents: markdown with frontmatter, and Codex's TOML. Codex and Gemini refuse an unknown field."""

import re
from typing import Any

from provisioning.dialects.prompt import Prompt, Remarks, Skipped, as_markdown, as_toml, plain_name
from provisioning.harnesses.formats import Agents
from provisioning.harnesses.known import GEMINI_TOOLS, QWEN_TOOLS

_TOOL_LISTS = ("tools", "disallowedTools")
_MARKDOWN_NAMES = {theirs: ours for names in (GEMINI_TOOLS, QWEN_TOOLS) for ours, theirs in names.items()}
_READING = {"Read", "Grep", "Glob", "LS", "WebFetch", "WebSearch"}


def render(stem: str, prompt: Prompt, form: Agents, remarks: Remarks) -> tuple[str, dict[str, bytes]]:
    """The name that the agent goes by, and its file."""
    to_toml = form.suffix == ".toml"
    own_dialect = prompt.is_toml if to_toml else form.keys is None and not prompt.is_toml
    if not prompt.description and not own_dialect:
        raise Skipped("it has no description")
    if form.body_limit and len(prompt.body) > form.body_limit:
        raise Skipped(f"its text is longer than {form.body_limit:,} characters")
    name = str(prompt.fields.get("name") or stem)
    if form.strict_names and not re.fullmatch("[a-z0-9_-]+", name):
        name = plain_name(name)
        remarks.say(f"the name becomes `{name}`")
    if not prompt.description:
        remarks.say("without a description it will not load")
        return name, {stem + form.suffix: prompt.data}
    given = {key: value for key, value in prompt.fields.items() if key not in ("name", "description")}
    carried = _own(given, form, remarks) if own_dialect else _foreign(given, prompt, form, remarks)
    fields = {"name": name, "description": prompt.description, **carried}
    same = prompt.strict and {**prompt.fields, "description": prompt.description} == fields
    if same and prompt.is_toml == to_toml:
        return name, {stem + form.suffix: prompt.data}
    data = as_toml({**fields, "developer_instructions": prompt.body}) if to_toml else None
    return name, {stem + form.suffix: data or as_markdown(fields, prompt.body)}


def _own(given: dict[str, Any], form: Agents, remarks: Remarks) -> dict[str, Any]:
    """The harness's own dialect: only what would keep the agent from working is touched."""
    fields = dict(given)
    if form.suffix == ".toml":
        if isinstance(fields.get("tools"), list | str):
            remarks.drop("tools", fields.pop("tools"))
        return fields
    if "model" in fields and not re.fullmatch(form.models, str(fields["model"])):
        remarks.drop("model", fields.pop("model"))
    for key in _TOOL_LISTS:
        if _MARKDOWN_NAMES.keys() & set(_split(fields.get(key))):
            fields[key] = _tools(fields[key])
    return fields


def _foreign(given: dict[str, Any], prompt: Prompt, form: Agents, remarks: Remarks) -> dict[str, Any]:
    keys = () if prompt.is_toml else form.keys or ()
    fields = {key: value for key, value in given.items() if value is not None}
    if keys and re.fullmatch(form.models, str(fields.get("model"))):
        keys = (*keys, "model")
    for written, wanted in (("maxTurns", "max_turns"), ("max_turns", "maxTurns")):
        if written in fields and wanted in keys:
            fields[wanted] = fields.pop(written)
    if "tools" in keys:
        _carry_tools(fields, form, remarks)
    read_only = form.read_only if _only_reads(given) else {}
    for key in ("sandbox_mode", "readonly"):
        if read_only and fields.get(key) in ("read-only", True):
            del fields[key]
    return {**remarks.keep(fields, keys), **read_only}


def _carry_tools(fields: dict[str, Any], form: Agents, remarks: Remarks) -> None:
    if "tools" in fields and _split(fields["tools"]) == ["*"]:
        del fields["tools"]
    if "disallowedTools" in fields:
        # A tool that is denied in part, as in `Bash(rm:*)`, is denied whole where parts cannot be named.
        denied = list(dict.fromkeys(tool.partition("(")[0] for tool in _tools(fields["disallowedTools"])))
        if "disallowedTools" in (form.keys or ()):
            fields["disallowedTools"] = [(form.tools or {}).get(tool, tool) for tool in denied]
        elif "tools" in fields:
            del fields["disallowedTools"]
            fields["tools"] = [
                tool for tool in _tools(fields["tools"]) if tool.partition("(")[0] not in denied
            ]
    if "tools" not in fields:
        return
    allowed = _tools(fields["tools"])
    known = [tool for tool in allowed if (tool in form.tools if form.tools else "(" not in tool)]
    if lost := [tool for tool in allowed if tool not in known]:
        remarks.say(f"the tools {', '.join(f'`{tool}`' for tool in lost)} are left out")
    fields["tools"] = [form.tools[tool] for tool in known] if form.tools else known
    if not known and form.no_tools_means_all:
        raise Skipped("none of its tools exists there, and an empty list would give it every tool")


def _only_reads(fields: dict[str, Any]) -> bool:
    if fields.get("sandbox_mode") == "read-only" or fields.get("readonly") is True:
        return True
    return fields.get("tools") is not None and set(_tools(fields["tools"])) <= _READING


def _split(value: Any) -> list[str]:
    if isinstance(value, list):
        return [str(tool).strip() for tool in value]
    return re.findall(r"[^\s,(]+(?:\([^()]*\))?", str(value or ""))


def _tools(value: Any) -> list[str]:
    """A list of tools under the markdown dialect's names."""
    return list(dict.fromkeys(_MARKDOWN_NAMES.get(tool, tool) for tool in _split(value)))
