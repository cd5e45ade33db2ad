"""The manual keeps up with the product."""

import re
import subprocess
from pathlib import Path

import pytest

from crystalline_web import errors
from crystalline_web.config_keys import SETTINGS
from docs import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCE = "\n".join(
    path.read_text()
    for package in ("crystalline_web", "reflection", "provisioning")
    for path in (ROOT / package).rglob("*.py")
)


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.text(), "run python -m docs.reference"


def test_every_variable_is_in_the_reference():
    settings = {"CRYSTALLINE_" + key.upper().replace(".", "_") for key in SETTINGS}
    used = set(re.findall(r"\bCRYSTALLINE_[A-Z_]*[A-Z]\b", SOURCE))
    listed = {name.removesuffix("_<NAME>") for name in reference.VARIABLES}
    assert used and used - settings - listed == set()


def test_every_error_code_is_in_the_reference():
    declared = set(re.findall(r'^    code = "(\w+)"$', SOURCE, re.MULTILINE))
    assert errors.NotFound.code in declared and declared <= set(reference.CODES)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_lead_somewhere(page):
    text = page.read_text()
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)
    for target in re.findall(r"(?:`|^)make ([a-z-]+)(?=`| +#| [A-Z]+=)", text, re.MULTILINE):
        assert subprocess.run(["make", "-n", target], cwd=ROOT, capture_output=True).returncode == 0, target
