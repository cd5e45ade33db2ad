"""Files as people's editors and systems leave them."""

import os

from crystalline_web import config
from reflection.format import threadfile
from tests.processes import crystalline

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
