import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crystalline_web.errors import Unreadable
from provisioning.settings_files import jsonc, toml

GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", ' // keep, "this" }\n', " /* and ] this */ ", "\n\n"])
SCALARS = st.sampled_from(['"http://x/*y*/"', '"a\\"b,]"', "1.0", "null", '"é"'])


@st.composite
def texts(draw, depth=2, kind="{"):
    """JSON as people leave it: any spacing, comments anywhere, and perhaps a trailing comma."""
    names = draw(st.lists(st.sampled_from(["a", "b", "mcpServers"]), unique=True, max_size=3))
    items = []
    for name in names:
        inner = "{" if name == "mcpServers" else draw(st.sampled_from(["{", "[", ""]))
        value = draw(texts(depth - 1, inner)) if depth and inner else draw(SCALARS) if depth < 2 else "{}"
        label = f'"{name}"{draw(GAPS)}:' if kind == "{" else ""
        items.append(f"{draw(GAPS)}{label}{draw(GAPS)}{value}{draw(GAPS)}")
    comma = "," if items and draw(st.booleans()) else ""
    return kind + ",".join(items) + comma + draw(GAPS) + {"{": "}", "[": "]"}[kind]


def is_subsequence(small, large):
    rest = iter(large)
    return all(character in rest for character in small)


@given(texts())
def test_adding_keeps_every_byte_and_removing_keeps_every_comment(text):
    before = jsonc.load(text)
    added = jsonc.put(text, ["mcpServers"], "ours", {"args": ["1.0", "//"]})
    servers = {**before.get("mcpServers", {}), "ours": {"args": ["1.0", "//"]}}
    assert jsonc.load(added) == {**before, "mcpServers": servers}
    assert is_subsequence(text, added)
    for name in servers:
        rest = {key: value for key, value in servers.items() if key != name}
        assert jsonc.load(jsonc.remove(added, ["mcpServers", name])) == {**before, "mcpServers": rest}
    removed = jsonc.remove(added, ["mcpServers", "ours"])
    assert [removed.count(word) for word in ("keep", "and ]")] == [text.count(w) for w in ("keep", "and ]")]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        '{\n  // keep\n  "mcpServers": {\n    "mine": {"command": "x"}, // mine\n  },\n}\n',
        '{\n\t"theme": "dark" // last\n}',
        '{"theme": "dark"}\n',
        "{}\n",
    ],
)
def test_removing_undoes_adding(text, newline):
    text = text.replace("\n", newline)
    added = jsonc.put(text, ["mcpServers"], "ours", {"command": "y"})
    assert added.count("\n") == added.count(newline)
    assert jsonc.prune(jsonc.remove(added, ["mcpServers", "ours"]), ["mcpServers"]) == text


@pytest.mark.parametrize("text", ["{", "[]", "{,}", '{"a": 1} /* open', '{"mcpServers": []}', "[" * 100_000])
def test_broken_json_is_refused(text):
    with pytest.raises(Unreadable):
        jsonc.put(text, ["mcpServers"], "ours", {})


def test_a_file_of_comments_alone_gains_an_object():
    added = jsonc.append("// nothing yet", ["hooks", "start"], 1)
    assert added.startswith("// nothing yet\n")
    assert json.loads(added.partition("\n")[2]) == {"hooks": {"start": [1]}}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_toml_table_comes_and_goes_with_nothing_else(newline):
    text = '# top\nmodel = "x"\n\n[mcp_servers.mine]\ncommand = "a"  # why\n'.replace("\n", newline)
    entry = {"command": 'say "hi"\\', "env": {"K": "v=w", "a.b": "é"}}
    added = toml.put(text, "mcp_servers", "ours", entry)
    assert added.startswith(text)
    assert toml.get(added, "mcp_servers")["ours"] == entry
    later = "\n# about the profile\n[profiles.fast]\nx = 1\n".replace("\n", newline)
    assert toml.remove(added + later, "mcp_servers", "ours") == text + later


def test_a_null_is_left_out_of_toml():
    assert toml.load(toml.dump({"a": None, "b": ["x", None], "c": {"d": None}})) == {"b": ["x"], "c": {}}


def test_toml_that_ends_too_early_is_refused_at_its_last_line():
    with pytest.raises(Unreadable, match="line 3: invalid TOML"):
        toml.load('a = 1\nb = 2\nc = "')


def test_a_toml_table_that_cannot_be_edited_by_lines_is_refused():
    with pytest.raises(Unreadable, match="cannot be edited safely"):
        toml.put('mcp_servers = { mine = { command = "a" } }\n', "mcp_servers", "ours", {"command": "b"})


@given(st.text(st.sampled_from("a\"'\\\n\r\t\x1b\x7fé🎉 #")))
def test_any_text_survives_toml(text):
    assert toml.load(toml.dump({"prompt": text})) == {"prompt": text}
