"""From GitHub's webhook to a branch head without the page that the new collaborator must not read.

    python -m benchmarks.backup [--pages 1000] [--collaborators 1000] [--rounds 5] [--team] [--json]

A real `crystalline serve` runs against the fake GitHub of the tests, on loopback, so the figure holds all of
Crystalline's work and git's, and none of the way to GitHub.
`--team` uses PostgreSQL, Redis, a worker and beat.
"""

import argparse
import json
import os
import tempfile
import threading
import time
from pathlib import Path
from statistics import median

import django

TARGET_SECS = 2
WORDS = "Members met, talked about the chapter, and agreed to read on before the next evening. "
CITING = "---\nreflection:\n  b0000001:\n    sources:\n    - domain: committee\n      engram: budget\n---\n\n"


def page(number: int, citing: bool) -> str:
    sections = (
        f"## Part {part}\n<!-- r:b000000{part} -->\n\nPage {number}. {WORDS * 8}\n" for part in (1, 2, 3)
    )
    return CITING * citing + f"# Page {number}\n\n" + "\n".join(sections)


def measure(folder: Path, pages: int, collaborators: int, rounds: int, team: bool) -> dict[str, float]:
    from reflection.backup import BRANCH
    from tests.fake_github import FakeGitHub
    from tests.fake_github.club import ORIGINS, repositories
    from tests.processes import eventually
    from tests.team.stack import Stack

    with FakeGitHub(folder / "github", validate=False) as github, Stack(folder, github) as stack:
        books, committee = repositories(github)
        # Both repositories have the same readers, so a page may draw on the committee until one has more.
        for repository in (books, committee):
            repository.direct = {github.user(f"reader-{n}"): "read" for n in range(collaborators - 1)}
        if team:
            stack.start_postgres()
            stack.start_redis()
        url = stack.start_server()["url"]
        if team:
            stack.start_worker()
            stack.start_beat()
        stack.set_app(url)
        for name in ("committee", "club"):
            stack.command("domain", "add", name, folder / name, "--origin", ORIGINS[name])
        (written := folder / "written").mkdir()
        for number in range(pages):
            (written / f"{number}.md").write_text(page(number, citing=number % 10 == 0))
        written.rename(folder / "club/reflections")
        pushed, serve = threading.Event(), github.serve

        def noting(request):
            reply = serve(request)
            if request.is_push:
                pushed.set()
            return reply

        github.serve, seconds = noting, []
        for number in range(rounds):
            eventually(lambda: len(books.paths(BRANCH)) == pages, 300)
            _until_quiet(github)
            pushed.clear()
            began = time.perf_counter()
            assert github.add_collaborator(books, f"newcomer-{number}") == 202
            assert pushed.wait(120), stack.logs()
            seconds.append(time.perf_counter() - began)
            assert {f"club/reflections/{n}.md" for n in range(pages) if n % 10} == set(books.paths(BRANCH))
            github.add_collaborator(committee, f"newcomer-{number}")
    return {"median_secs": median(seconds), "slowest_secs": max(seconds), "target_secs": TARGET_SECS}


def _until_quiet(github) -> None:
    count = -1
    while count != (count := len(github.requests)):
        time.sleep(3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int, default=1000, help="a tenth of them are held")
    parser.add_argument("--collaborators", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--team", action="store_true")
    parser.add_argument("--json", action="store_true")
    asked = parser.parse_args()
    # Only the tests' helpers need Django here, and their settings keep it in a throwaway folder.
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    with tempfile.TemporaryDirectory() as folder:
        found = measure(Path(folder), asked.pages, asked.collaborators, asked.rounds, asked.team)
    text = "webhook to cleaned branch head: {median_secs:.2f} s, slowest {slowest_secs:.2f} s"
    print(json.dumps(found) if asked.json else text.format(**found))


if __name__ == "__main__":
    main()
