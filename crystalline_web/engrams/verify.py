"""`crystalline verify`: checking folders without a database, as a repository's CI does."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import click

from crystalline_web import files, manifest
from crystalline_web.cli import output
from crystalline_web.engrams import layout, naming, parse
from crystalline_web.engrams.checks import Checker, Issue
from crystalline_web.engrams.layout import Layout
from crystalline_web.errors import Unreadable


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--format", "form", type=click.Choice(["human", "json", "github"]), default="human")
def verify(paths: tuple[Path, ...], strict: bool, form: str) -> int:
    """Check the engrams in these files and folders. Exit 1 if any has an error."""
    checked, issues = check(paths or [Path()])
    errors = sum(issue.severity == "error" for issue in issues)
    counts = {"checked": checked, "errors": errors, "warnings": len(issues) - errors}
    lines = [
        *map(_annotation if form == "github" else _line, issues),
        ", ".join(f"{k}: {n}" for k, n in counts.items()),
    ]
    output.show(
        counts | {"issues": [one._asdict() for one in issues]}, None if form == "json" else "\n".join(lines)
    )
    return 1 if errors or (strict and issues) else 0


def check(paths: Iterable[Path]) -> tuple[int, list[Issue]]:
    """How many files were checked, and their issues, with paths from the current folder."""
    chosen: dict[Path, list[Path]] = defaultdict(list)
    for path in (path.resolve() for path in paths):
        for root in _roots(path):
            chosen[root].append(path)
    total, found = 0, []
    for root, wanted in chosen.items():
        checked, issues = _check_domain(root, wanted)
        total += checked
        found += [issue._replace(path=_printable(os.path.relpath(root / issue.path))) for issue in issues]
    return total, found


def _roots(path: Path) -> list[Path]:
    """The domain that holds the path, else the domains inside it, else the folder itself."""
    folder = path if path.is_dir() else path.parent
    if above := [one for one in (folder, *folder.parents) if os.path.isfile(one / manifest.FILE_NAME)]:
        return above[:1]
    inside = Layout(folder, frozenset()).walk().stamps if path.is_dir() else {}
    roots = sorted((folder / one).parent for one in inside if Path(one).name == manifest.FILE_NAME)
    return [root for root in roots if not any(parent in roots for parent in root.parents)] or [folder]


def _check_domain(root: Path, wanted: list[Path]) -> tuple[int, list[Issue]]:
    """All of it is read, for links and schemas, and only what was asked for is reported."""
    found = manifest.load(root)
    provisioning = layout.provisioning_folders(root, found.provisioning.values())
    stamps, closed = Layout.of(root, provisioning, pages=layout.shows_pages(root, found)).walk()
    issues = [Issue(folder, 1, "unreadable", cause) for folder, cause in closed.items()]
    engrams: dict[str, parse.Parsed] = {}
    for path in sorted(stamps, key=lambda path: (len(path), path)):
        try:
            engram = parse.parse(path, files.decode(parse.read_bytes(root, path)))
            if (holder := engrams.setdefault(parse.normal(engram.permalink), engram)) is not engram:
                raise Unreadable(
                    f"{holder.path} has the same permalink", engram.document.line_of("permalink")
                )
        except Unreadable as error:
            issues.append(Issue(path, error.line, "unreadable", error.cause))
    names = {key for engram in engrams.values() for key, _ in naming.names(engram)}

    def resolves(text: str) -> bool:
        return any(domain or key in names for domain, key in naming.link_keys(text))

    def is_wanted(path: str) -> bool:
        return any((root / path).is_relative_to(one) for one in wanted)

    checker = Checker(root, (engram for engram in engrams.values() if engram.type == "schema"), resolves)
    issues += [issue for engram in engrams.values() for issue in checker.issues(engram)]
    return sum(map(is_wanted, stamps)), checker.graded(issue for issue in issues if is_wanted(issue.path))


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _line(issue: Issue) -> str:
    return f"{issue.path}:{issue.line}: {issue.severity}: {issue.message} [{issue.rule}]"


def _annotation(issue: Issue) -> str:
    """A workflow command of GitHub Actions, which a file's name or text must not break out of."""
    path = re.sub("[%\r\n:,]", lambda sign: f"%{ord(sign[0]):02X}", issue.path)
    message = re.sub("[%\r\n]", lambda sign: f"%{ord(sign[0]):02X}", issue.message)
    return f"::{issue.severity} file={path},line={issue.line},title={issue.rule}::{message}"
