import pytest

from crystalline_web import manifest

TEXT = """---
title: Bakery
reflection: on
sharing: direct
---
## scope
- Bread
```
- not this
```
## When to Use
- Baking
  - nor this
## When to use
- nor the duplicate
## Tag Aliases
- Loaf -> bread
## Provisioning
- skills: ../skills
- skills: other
- mcps: /etc
"""


@pytest.mark.parametrize("name", ["MANIFEST.md", "Manifest.MD"])
@pytest.mark.parametrize(
    "text", [TEXT, TEXT.replace(" ", "\xa0"), "\ufeff" + TEXT.replace("\n", "\r\n").rstrip()]
)
def test_a_manifest_as_people_save_it(tmp_path, name, text):
    assert not manifest.load(tmp_path).exists
    (tmp_path / name).write_bytes(text.encode())
    found = manifest.load(tmp_path)
    assert (found.title, found.scope, found.routing) == ("Bakery", ("Bread",), ("Baking",))
    assert (found.reflection, found.read_only, found.sharing) == (True, False, "direct")
    assert (found.tag_aliases, found.provisioning) == ({"loaf": "bread"}, {"skills": "../skills"})
    assert [problem.line for problem in found.problems] == [20, 21]
    assert found.file_name == name


@pytest.mark.parametrize("data", [b"---\nreflection: on\na: b: c\n---\n", b"---\nreflection: on\n\xff"])
def test_an_unreadable_manifest_switches_nothing_on(tmp_path, data):
    (tmp_path / "MANIFEST.md").write_bytes(data)
    found = manifest.load(tmp_path)
    assert (found.readable, found.reflection, found.problems[0].line) == (False, False, 3)


def test_a_change_shows_at_once(tmp_path):
    for word, expected in [("yes", True), ("off", False), ("yes", True)]:
        (tmp_path / "MANIFEST.md").write_text(f"---\nreflection: {word}\n---\n")
        assert manifest.load(tmp_path).reflection is expected


def test_the_starter_routes_and_ships_nothing():
    found = manifest.parse(manifest.starter("no"))
    assert (found.title, found.problems, found.declares_provisioning) == ("no", (), False)
    assert "\n- no: A question or task concerns no\n" in manifest.routing_block([("no", found)])


@pytest.mark.parametrize("mark", ["*", "+", "1.", "  -"])
def test_bullets_that_do_not_count_are_reported(mark):
    text = (
        f"## When to Use\n{mark} Baking\n## Scope\n- Bread\n{mark} Prose\n## Provisioning\n{mark} skills: s\n"
    )
    assert [problem.line for problem in manifest.parse(text).problems] == [2, 7]
