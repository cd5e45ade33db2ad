"""Random stories, in which no marker reaches anyone whom the oracle does not allow, and no text is lost.

Each is seeded by its number. `make test-long` sets PROOF_STORIES and PROOF_STEPS.
"""

import os
import re
from collections import Counter
from random import Random

import pytest

from crystalline_web.engrams import index
from crystalline_web.engrams.models import Engram
from crystalline_web.errors import Refusal
from crystalline_web.markup.frontmatter import Document
from reflection import store
from reflection.backup import BRANCH
from reflection.models import Citation
from reflection.queries import files, history, pages, review, search, threads, waiting
from reflection.queue import revisions
from reflection.queue.items import Scope
from tests.access.test_rule_model import reads_pages
from tests.fake_github.fixtures import app, github, team  # noqa: F401
from tests.proof.machine import Story, TeamStory
from tests.proof.oracle import markers

STORIES = int(os.environ.get("PROOF_STORIES", 3))
STEPS = int(os.environ.get("PROOF_STEPS", 40))
OF_ACCESS = ("join", "grant", "disable", "membership", "anonymous", "collaborator", "take_back", "wipe")


def on_pages(caller):
    return markers(
        "".join(pages.read_page(caller, "club", one.path).body for one in pages.tree(caller, "club"))
    )


def anywhere(caller):
    """The markers in every view of the pages."""
    views = [
        listed := pages.tree(caller, "club"),
        threads.listed(caller, "club"),
        review.review_items(caller, ["club"]),
    ]
    views += [search.search_pages(caller, "says", ["club"], limit=100), files.list_files(caller, "club")]
    for path in (one.path for one in listed):
        views += [page := pages.read_page(caller, "club", path), page.markdown]
        numbers = [one.number for one in history.versions(caller, "club", path)]
        views += [history.read_version(caller, "club", path, one) for one in {*numbers[1:3], *numbers[-2:]}]
    return markers(repr(views))


def on_disk(story):
    return markers("".join(Document.parse((story.folder / path).read_text()).body for path in story.paths()))


def check_reader(story, name):
    oracle, caller = story.oracle, story.club.run() if name == "run" else story.club.person(name)
    readers = oracle.accounts("club", reads_pages)
    assert bool(caller.page_right(caller.snapshot.domains["club"])) == (caller.reader in readers)
    if caller.reader in readers:
        assert anywhere(caller) - oracle.allowed(readers if name == "run" else {caller.reader}) == set(), name


def check_what_is_kept(caller):
    """The Review's outlines and the list of withheld sections say what the projection says now."""
    if not (domains := [one for one in pages.reflecting(caller) if one.name == "club"]):
        return
    projected = pages.seen_pages(caller, [page.id for page in store.of_domain(domains[0].id)])
    assert {(one.page, one.section) for one in pages.withheld(caller, domains, revisions.current())} == {
        (seen.page.id, one.id) for seen in projected for one in seen.withheld
    }
    curated = review.curated(caller, ["club"])
    kept, fresh = waiting.outlines(caller, curated), review.open_items(caller, curated)
    lists = [kept, fresh, waiting.in_full(Scope(caller, curated), kept)]
    assert len({tuple(sorted(item.fingerprint for item in items)) for items in lists}) == 1
    live = set(Engram.objects.filter(retired=False).values_list("domain__name", "permalink", "checksum"))
    for one in Citation.objects.select_related("domain"):
        assert one.stale == ((one.source or one.domain.name, one.engram, one.checksum) not in live)


def in_text(pushed):
    """An engram is named after its marker. Names in `sci-fi` need no seal: it is in this repository."""
    return markers(re.sub(r"domain: sci-fi[\s+-]+engram: \w+|sci-fi:\w+", "", pushed))


def check_branch(story, step, pushed):
    books, released = story.club.books, story.oracle.open_markers()
    if step in ("back_up", "collaborator") and books.head(BRANCH):
        ever = in_text(books.everything(BRANCH))
        assert ever - pushed - released == set(), "pushed"
        pushed |= ever
        if step == "back_up":
            head = books.git("archive", BRANCH).decode(errors="replace")
            assert in_text(head) - released == set(), "left on the branch"
            assert "committee" not in head


def tell(story):
    club, taken, pushed = story.club, Counter(), set()
    opening = ["cite", "cite", "comment"]
    for step in opening + story.random.choices(list(story.STEPS), list(story.STEPS.values()), k=STEPS):
        before, files_before = on_disk(story), club.bytes_on_disk()
        members = on_pages(club.person("member")) if step in OF_ACCESS else set()
        try:
            may_lose, outcome = getattr(story, step)() or set(), "done"
        except Refusal as refusal:
            may_lose, outcome = set(), refusal.code
            changed = {path for path, _ in files_before.items() ^ club.bytes_on_disk().items()}
            assert not [path for path in changed if story.folder in path.parents]
        print(step, outcome)
        taken[outcome] += 1
        index.sync()
        story.oracle.time_passes()
        assert before - on_disk(story) <= may_lose, "text was lost"
        assert not members or members <= on_pages(club.person("member")), "a member lost what they had"
        for name in {*story.joined[-1:], story.pick(["member", "guest", "visitor", "run", *story.joined])}:
            check_reader(story, name)
        for caller in (club.person("chair"), club.person("runner"), club.person("member"), club.run()):
            check_what_is_kept(caller)
        check_branch(story, step, pushed) if story.oracle.repositories else None
    for name in ("member", "guest", "visitor", "run", "runner", "treasurer", *story.joined):
        check_reader(story, name)
    assert on_pages(club.person("admin")) == on_disk(story)
    assert taken["done"] > STEPS / 3


@pytest.mark.parametrize("seed", range(STORIES))
def test_a_story_on_one_server(club, seed):
    tell(Story(club, Random(seed)))


@pytest.mark.parametrize("seed", range(STORIES // 3))
def test_a_story_with_github(team, seed):  # noqa: F811
    tell(TeamStory(team, Random(seed)))
