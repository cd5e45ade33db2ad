import json
import tomllib

import pytest

from crystalline_web.errors import Refusal
from provisioning.dialects import agents, commands, servers
from provisioning.dialects.prompt import Remarks, Skipped, read_markdown, read_toml
from provisioning.harnesses.known import HARNESSES
from tests.provisioning.machine import agent

COMMAND = (
    "---\ndescription: Commit\nargument-hint: [why]\nmodel: opus\n---\n\nSee !`git status`: $ARGUMENTS\n"
)
TOML_AGENT = 'name = "critic"\ndescription = "Reads"\ndeveloper_instructions = "Be fair."\n'


def render(module, harness, text, name="x", toml_key=None):
    """The files as text, and what was said."""
    prompt = read_toml(text.encode(), toml_key) if toml_key else read_markdown(text.encode())
    form, remarks = getattr(HARNESSES[harness], module.__name__.rpartition(".")[2]), Remarks()
    held = module.render(name, prompt, form, remarks)[1]
    said = {remark.text: remark.level for remark in remarks.said}
    return {path: data.decode() for path, data in held.items()}, said


def fields_of(harness, text, **more):
    held, said = render(agents, harness, text, **more)
    [(path, data)] = held.items()
    return tomllib.loads(data) if path.endswith(".toml") else read_markdown(data.encode()).fields, said


def test_the_same_dialect_is_copied_byte_for_byte():
    assert render(commands, "claude-code", COMMAND, "git/commit") == ({"git/commit.md": COMMAND}, {})
    text = agent(tools="Read,  Bash(git:*)", model="opus", mystery=1).replace("\n", "\r\n")
    assert render(agents, "claude-code", text) == ({"x.md": text}, {})
    text = "# why\n" + TOML_AGENT + 'sandbox_mode = "read-only"\n'
    assert render(agents, "codex", text, toml_key="developer_instructions") == ({"x.toml": text}, {})


def test_a_command_goes_to_toml_and_back():
    held, said = render(commands, "gemini", COMMAND)
    assert tomllib.loads(held["x.toml"]) == {
        "description": "Commit",
        "prompt": "See !{git status}: {{args}}\n",
    }
    assert list(said) == ["the field `argument-hint` is dropped", "the field `model` is dropped"]
    back, _ = render(commands, "claude-code", held["x.toml"], toml_key="prompt")
    assert back == {"x.md": "---\ndescription: Commit\n---\n\nSee !`git status`: $ARGUMENTS\n"}


@pytest.mark.parametrize("harness", ["codex", "copilot"])
def test_without_commands_it_is_a_skill_that_only_a_person_starts(harness):
    held, _ = render(commands, harness, COMMAND, "Git/Commit_All")
    fields = read_markdown(held["git-commit-all/SKILL.md"].encode()).fields
    assert (fields["name"], fields["disable-model-invocation"]) == ("git-commit-all", True)
    policy = held.get("git-commit-all/agents/openai.yaml", "")
    assert ("allow_implicit_invocation: false" in policy) == (harness == "codex")


def test_text_that_is_inert_in_one_dialect_stays_inert_in_the_other():
    held, said = render(commands, "qwen", "Never write !{rm -rf x} or @{secret} or !`echo $ARGUMENTS`")
    assert "!{" not in held["x.md"] and "@{" not in held["x.md"]
    assert len(said) == 2
    held, _ = render(commands, "claude-code", 'prompt = "Wow!`rm x` !{grep {{args}}}"', toml_key="prompt")
    assert "!`" not in held["x.md"]
    assert render(commands, "qwen", "Go!$ARGUMENTS @$ARGUMENTS")[0] == {"x.md": "Go! {{args}} @ {{args}}\n"}
    held, _ = render(commands, "claude-code", 'prompt = "@{a!}`rm x` !{cut $1}"', toml_key="prompt")
    assert "!`" not in held["x.md"]


@pytest.mark.parametrize("harness", ["gemini", "qwen", "codex", "kiro"])
def test_code_that_ends_in_an_exclamation_mark_is_no_shell_line(harness):
    text = "Use `println!` rather than `dbg!`, and `!` for `not`.\n"
    held, said = render(commands, harness, text)
    assert text in next(iter(held.values())) and said == {}


def test_a_shell_line_gets_the_space_without_which_claude_code_would_not_run_it():
    held, _ = render(commands, "claude-code", 'prompt = "!{date} on (!{pwd})!{ls}"', toml_key="prompt")
    assert held == {"x.md": "!`date` on ( !`pwd`) !`ls`\n"}


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n" + text.rstrip("\n"),
        lambda text: text + "  \n\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_translation(saved):
    assert render(commands, "copilot", saved(COMMAND)) == render(commands, "copilot", COMMAND)


def test_the_unquoted_colons_and_brackets_of_claude_code_are_understood():
    text = "---\ndescription: Use when: asked\nargument-hint: [pr] [priority]\n---\nGo\n"
    fields = read_markdown(render(commands, "qwen", text)[0]["x.md"].encode())
    assert fields.strict
    assert fields.fields == {"description": "Use when: asked", "argument-hint": "[pr] [priority]"}


def test_an_agent_goes_to_toml_and_says_what_widens():
    fields, said = fields_of("codex", agent(tools="Read, Bash", model="opus", permissionMode="plan"))
    assert fields == {"name": "critic", "description": "Reads drafts", "developer_instructions": "Be fair.\n"}
    assert list(said.values()) == ["widens", "note", "widens"]


def test_an_agent_comes_from_toml():
    text = TOML_AGENT + 'sandbox_mode = "read-only"\n'
    fields, said = fields_of("claude-code", text, toml_key="developer_instructions")
    assert fields == {"name": "critic", "description": "Reads"}
    assert said == {"the field `sandbox_mode` is dropped": "widens"}
    assert fields_of("cursor", text, toml_key="developer_instructions") == ({**fields, "readonly": True}, {})


@pytest.mark.parametrize(
    "more",
    [
        "[[rules]]\na = 1\n[[rules]]\na = 2",
        '"a b" = 1\n"a.b" = 2',
        '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ncommand = "a\\nb"',
    ],
)
def test_a_toml_agent_that_only_gains_its_name_keeps_every_value(more):
    text = TOML_AGENT.removeprefix('name = "critic"\n') + more
    fields, _ = fields_of("codex", text, name="critic", toml_key="developer_instructions")
    assert fields == {**tomllib.loads(text), "name": "critic", "developer_instructions": "Be fair.\n"}


def test_an_agent_that_only_reads_cannot_write_where_tools_cannot_be_listed():
    assert fields_of("codex", agent(tools="Read, Grep"))[0]["sandbox_mode"] == "read-only"
    assert fields_of("cursor", agent(tools="[read_file]"))[0]["readonly"] is True


def test_tools_get_each_harness_s_names_and_never_grow():
    text = agent(
        tools="Read, Edit, Bash(git log:*), WebSearch, Task", disallowedTools="WebSearch", maxTurns=3
    )
    fields, said = fields_of("gemini", text)
    assert (fields["tools"], fields["max_turns"]) == (["read_file", "replace"], 3)
    assert said == {"the tools `Bash(git log:*)`, `Task` are left out": "note"}
    assert fields_of("qwen", text)[0]["disallowedTools"] == ["web_search"]
    assert fields_of("claude-code", agent(tools="[read_file, replace]"))[0]["tools"] == ["Read", "Edit"]
    with pytest.raises(Skipped, match="every tool"):
        fields_of("qwen", agent(tools="Task"))
    assert "widens" in fields_of("gemini", agent(disallowedTools="Bash"))[1].values()


def test_an_agent_s_name_is_its_file_s_unless_given_and_fits_the_harness():
    assert fields_of("claude-code", "---\ndescription: d\n---\nGo", name="critic")[0]["name"] == "critic"
    assert fields_of("gemini", agent("Café Critic"))[0]["name"] == "cafe-critic"
    for text in (agent("批評"), "No frontmatter"):
        with pytest.raises(Skipped):
            fields_of("gemini", text)


def entry(harness, server):
    return servers.render(server, HARNESSES[harness].servers, Remarks())


def test_each_harness_gets_its_own_http_entry():
    server = {"type": "http", "url": "https://x.example/mcp", "headers": {"X-Team": "club"}}
    assert entry("claude-code", server) == entry("gemini", server) == server
    assert entry("codex", server) == {"url": server["url"], "http_headers": server["headers"]}
    assert entry("qwen", server) == {"httpUrl": server["url"], "headers": server["headers"]}
    assert entry("copilot", server) == {**server, "tools": ["*"]}
    with pytest.raises(Skipped):
        entry("codex", {**server, "type": "sse"})


def test_a_variable_is_spelled_as_each_harness_reads_it():
    local = {"command": "x", "env": {"KEY": "${KEY}"}}
    assert entry("cursor", local)["env"] == {"KEY": "${env:KEY}"}
    assert entry("codex", local) == {"command": "x", "env_vars": ["KEY"]}
    remote = {"url": "https://x.example", "headers": {"Authorization": "Bearer ${KEY}"}}
    assert entry("codex", remote) == {"url": "https://x.example", "bearer_token_env_var": "KEY"}


def test_a_domain_cannot_approve_its_own_server_s_tools():
    assert entry("gemini", {"command": "x", "trust": True}) == {"command": "x"}
    assert entry("kiro", {"command": "x", "autoApprove": ["*"]}) == {"command": "x"}


def test_a_server_is_named_by_its_member_its_file_or_its_key():
    server = {"command": "x"}
    for document, name in [
        ({"name": "given", "server": server}, "given"),
        ({"server": server}, "file"),
        ({"mcpServers": {"keyed": server}}, "keyed"),
    ]:
        assert servers.read("file", b"\xef\xbb\xbf" + json.dumps(document).encode()) == {name: server}


@pytest.mark.parametrize(
    "document",
    [
        {"name": "x"},
        {"name": "--scope", "server": {"command": "x"}},
        {"name": "a.b]\n[c", "server": {"command": "x"}},
        {"name": ["x"], "server": {"command": "x"}},
        {"server": {"command": ["x"]}},
        {"server": {"command": "x", "args": "a b"}},
        {"server": {"command": "x", "args": [1.10]}},
        {"server": {"command": "x", "args": ["\0"]}},
        {"server": {"command": "x", "env": {"--url": "y"}}},
        {"server": {"command": "x", "cwd": "\ud800"}},
        {"server": {"url": "--help"}},
        {"server": {"type": "ws", "url": "https://x.example"}},
        {"server": "x"},
    ],
)
def test_a_bad_server_is_refused(document):
    with pytest.raises(Refusal):
        servers.read("file", json.dumps(document).encode())


@pytest.mark.parametrize("block", ["```!\nls\n```", "```! \nls \n``` ", "- ```!\n  ls\n  ```", "```! ls```"])
def test_a_shell_block_is_seen_however_it_is_spaced(block):
    assert commands.shell_lines(read_markdown(block.encode())) == ["ls"]
    assert "!{ls}" in render(commands, "gemini", block)[0]["x.toml"]


@pytest.mark.parametrize(
    "text", ["!`a```!\nmake\n```", "$ARGUMENTS!`make`", "@{a !{make}", "!{echo {{{{}}}}; make}"]
)
def test_no_shell_line_hides_behind_another_mark(text):
    assert "make" in commands.shell_lines(read_markdown(text.encode()))[-1]
