import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_each_test_that_the_promises_name_exists():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/promises.md").read_text()))
    sources = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    assert named and named - set(re.findall(r"^def (test_\w+)", sources, re.MULTILINE)) == set()
