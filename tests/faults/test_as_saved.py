"""Files as people's editors and systems leave them."""

import os

import pytest

from crystalline_web import config
from crystalline_web.engrams import index
from crystalline_web.errors import Invalid, NotFound
from reflection.actions import files as file_actions
from reflection.format import threadfile
from reflection.queries import files, pages
from tests.processes import crystalline
from tests.reflection.pages import DUNE, LINE, newcomer, shared, write

THREAD = """\
## t-1

```yaml
section: _top
```

- 2026-05-03T09:00:00Z, comment by runner (agent): Daily.
"""


def test_an_entry_with_no_break_spaces_keeps_its_own_author():
    pasted = "- 2026-05-03T10:30:00Z, comment by member (person): Thanks.\n".replace(" ", "\xa0")
    [thread], _ = threadfile.parse(THREAD + pasted)
    assert [(one.author, one.text) for one in thread.entries] == [("runner", "Daily."), ("member", "Thanks.")]


def test_a_thread_whose_fences_never_close_is_skipped():
    threads, skipped = threadfile.parse(THREAD + "## t-2\n" + "```yaml\n" * 100_000)
    assert ([one.id for one in threads], skipped) == (["t-1"], [8])


def test_names_in_any_script_work_under_an_ascii_locale(home):
    (home / "Bücher").mkdir()
    (home / "Bücher/MANIFEST.md").write_text("# 本\n\n## Scope\n\n- 本\n\n## When to Use\n\n- For 本\n")
    config.config_file().parent.mkdir(parents=True)
    config.config_file().write_text("domains:\n  bücher:\n    path: ~/Bücher\n")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = crystalline("prompt", "system", env=os.environ | ascii_only)
    assert (done.returncode, done.stderr) == (0, "")
    assert "bücher" in done.stdout and "For 本" in done.stdout


@pytest.mark.parametrize("name", ["Screenshot at 9.41\u202fAM", "読書\u3000会", "کتاب\u200cها", "a\xa0b"])
def test_a_name_with_an_odd_space_or_a_joiner_is_a_name_like_any_other(club, name):
    chair, file = club.person("chair"), f"assets/{name}.png"
    write(chair, markdown=DUNE)
    club.put("club", f"reflections/{name}.md", "# On disk\n")
    club.put("club", f"reflections/{file}", b"png")
    index.sync()
    assert f"{name}.md" in [one.path for one in pages.tree(chair, "club")]
    assert pages.read_page(chair, "club", f"{name}.md").title == "On disk"

    content = f"## Money\n\n{LINE}\n\n![](<{file}>)"
    shared(
        club.agent("treasurer"), operation="append", content=content, sources={"Money": ["committee:budget"]}
    )
    newcomer(club)
    assert [one.path for one in files.list_files(club.person("member"), "club")] == [file]
    assert files.read_file(club.person("member"), "club", file) == b"png"
    assert files.list_files(club.person("newcomer"), "club") == []
    with pytest.raises(NotFound):
        files.read_file(club.person("newcomer"), "club", file)


@pytest.mark.parametrize("name", ["a\u202egnp.exe", "a\u2028b.png", "a\x1b[2K.png"])
def test_a_name_that_could_mislead_is_refused(club, name):
    with pytest.raises(Invalid):
        file_actions.write_file(club.person("chair"), "club", name, b"png")
