import json

import pytest
from click.testing import CliRunner

from crystalline_web import manifest
from crystalline_web.engrams import index
from crystalline_web.engrams.verify import verify
from tests.club import engram_text

SCHEMA = {
    "entity": "loaf",
    "schema": {
        "flour(array)": "string, what it is made of",
        "hours?": "integer",
        "baked_in": "Oven",
        "note?": "any",
    },
    "settings": {"validation": "strict", "frontmatter": {"size(enum)": ["small", "large"]}},
}
GOOD = "- [flour] rye\n- [flour] spelt\n- [hours] 3\n- baked_in [[House rules]]"


def test_engrams_are_held_against_their_schema(tool, write):
    write("Loaf", type="schema", metadata=SCHEMA)
    write("Good", GOOD, type="loaf", metadata={"size": "small"})
    write(
        "Bad", "- [hours] many\n- [salt] some\n- baked_in [[Nowhere]]", type="loaf", metadata={"size": "huge"}
    )
    found = tool("validate_engrams", domain="club", type="loaf", drift=True)
    assert (found["checked"], {issue["permalink"] for issue in found["issues"]}) == (2, {"bad"})
    assert [(issue["severity"], issue["line"], issue["message"]) for issue in found["issues"]] == [
        ("error", 1, "the observation 'flour' is required"),
        ("error", 8, "the frontmatter key 'size' must be one of small, large, not 'huge'"),
        ("error", 11, "the observation 'hours' must be of the type integer, not 'many'"),
        ("warning", 13, "'Nowhere' leads to no engram"),
    ]
    assert found["drift"] == [{"type": "loaf", "undeclared": ["salt"], "unused": ["note"]}]


def test_an_inferred_schema_passes_the_engrams_it_came_from(tool, write):
    write("One", GOOD, type="loaf")
    write("Two", "- [flour] wheat", type="loaf")
    inferred = tool("infer_schema", domain="club", type="loaf")
    assert inferred["schema"] == {"flour(array)": "string", "baked_in?": "Engram", "hours?": "integer"}
    assert list(tool("infer_schema", domain="club", type="loaf", threshold=0.6)["schema"]) == ["flour(array)"]
    write("Loaf", type="schema", metadata={"entity": "loaf", "schema": inferred["schema"]})
    assert tool("validate_engrams", domain="club")["issues"] == []


def test_broken_files_and_schemas_are_issues(club, tool, write):
    write("Loaf", type="schema", metadata={"entity": "loaf", "schema": {"a": "strnig"}})
    club.put("club", "broken.md", "---\ntitle: a: b\n---\n")
    index.sync()
    issues = tool("validate_engrams", domain="club")["issues"]
    assert [(one["path"], one["rule"]) for one in issues] == [
        ("broken.md", "unreadable"),
        ("loaf.md", "schema"),
    ]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    root = tmp_path / "repo" / "bakery"
    root.mkdir(parents=True)
    monkeypatch.chdir(root.parent)
    (root / "MANIFEST.md").write_text(manifest.starter("bakery"))
    (root / "rye.md").write_bytes(("\ufeff" + engram_text("Rye", "[[Spelt]]")).replace("\n", "\r\n").encode())
    return root


def run(*arguments):
    result = CliRunner().invoke(verify, arguments, standalone_mode=False, catch_exceptions=False)
    return result.return_value, result.output


def test_verify_fails_on_errors_and_with_strict_on_warnings(folder):
    warning = "bakery/rye.md:10: warning: 'Spelt' leads to no engram [link]\n"
    assert run() == (0, warning + "checked: 2, errors: 0, warnings: 1\n")
    assert run("--strict")[0] == 1
    (folder / "spelt.md").write_text("---\ntitle: Spelt\nvalid_to: 01/02/2026\n---\n")
    assert run("bakery/rye.md", "--strict")[0] == 0
    code, printed = run("bakery", "--format", "json")
    assert (code, [one["rule"] for one in json.loads(printed)["issues"]]) == (1, ["required", "value"])
    (folder / ".crystalline.yaml").write_text("verify:\n  rules:\n    required: off\n    value: warning\n")
    code, printed = run("--format", "github")
    assert code == 0 and printed.startswith("::warning file=bakery/spelt.md,line=3,title=value::valid_to is")
