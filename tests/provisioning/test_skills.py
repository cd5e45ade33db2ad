"""The bundled skills name only what exists."""

import json
import re
import shlex
from pathlib import Path

import click
import pytest

from crystalline_web import assets
from crystalline_web.cli.root import root
from crystalline_web.mcp import describing, registry
from provisioning import bundled
from provisioning.dialects.prompt import read_markdown

# Keys of files, which look like the names of tools.
KEYS = {"valid_to", "stale_after", "developer_instructions"}


def faults(text):
    spans = re.findall(r"`([^`]+)`", re.sub(r"(?s)```.*?```", "", text))
    lines = [line for block in re.findall(r"(?s)```sh\n(.*?)```", text) for line in block.splitlines()]
    for span in (*spans, *lines):
        if call := re.fullmatch(r"([a-z_]+)\((.*)\)", span):
            given = (argument.partition("=") for argument in call[2].split(", ") if argument)
            yield from tool_faults(call[1], {name: json.loads(value or "null") for name, _, value in given})
        elif re.fullmatch(r"[a-z]+(_[a-z]+)+", span) and span not in KEYS:
            yield from tool_faults(span, None)
        elif span.startswith("crystalline "):
            yield from command_faults(shlex.split(span, comments=True)[1:])
        elif span.startswith("--") and span != "--json":
            yield f"{span} stands without its command"


def tool_faults(name, arguments):
    if name not in registry.tools():
        yield f"no tool {name}"
    elif arguments is not None:
        schema = describing.listing(name)["inputSchema"]
        yield from (f"{name} needs {key}" for key in schema.get("required", []) if key not in arguments)
        for key, value in arguments.items():
            if key not in schema.get("properties", {}):
                yield f"{name} takes no {key}"
            elif value is not None and value not in schema["properties"][key].get("enum", [value]):
                yield f"{name} takes no {key}={value}"


def command_faults(words):
    command, context = root, click.Context(root)
    if words[0] == "tool":
        yield from tool_faults(words[1], json.loads(words[2]))
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        if not (command := command.get_command(context, name := words.pop(0))):
            yield f"no command {name}"
            return
    flags = {flag for parameter in command.params for flag in parameter.opts}
    yield from (f"no flag {word}" for word in words if word.startswith("-") and word not in flags)


@pytest.mark.parametrize("name", bundled.PUBLISHED)
def test_a_skill_names_only_real_tools_and_flags(name):
    assert list(faults(bundled.load(name).data.decode())) == []


def test_the_check_finds_each_kind_of_fault():
    text = '`find_it` `skills(title)` `provision(action="take")` `provision()` `crystalline init --all`'
    assert len(list(faults(text + "\n```sh\ncrystalline provision take\n```"))) == 6


@pytest.mark.parametrize("name", bundled.PUBLISHED)
def test_a_skill_has_the_agent_skills_format(name):
    read = read_markdown(bundled.load(name).data)
    assert read.strict and read.fields.keys() == {"name", "description"}
    assert read.fields["name"] == name and 0 < len(read.description) <= 1024


def test_every_skill_in_the_folder_is_published():
    assert {path.parent.name for path in assets.folder("skills").glob("*/SKILL.md")} == set(bundled.PUBLISHED)


def test_the_repository_s_own_copy_has_not_drifted():
    copy = Path(__file__).parents[2] / ".agents/skills/crystalline/SKILL.md"
    assert copy.read_bytes() == bundled.load("crystalline").data, "run `crystalline init`"
