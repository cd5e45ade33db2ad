"""Each condition of the rule, on snapshots made by hand."""

from dataclasses import replace
from random import Random

import pytest

from crystalline_web.access import rule
from crystalline_web.access.caller import Caller, Session
from crystalline_web.access.facts import (
    OPEN_TIER,
    VISITOR,
    Audience,
    DomainFacts,
    Grant,
    Heard,
    PageRight,
    Person,
    Repo,
    Right,
    Snapshot,
)
from reflection import readers
from reflection.format.content import Trace
from reflection.judge import Judge
from tests.access import test_rule_model as model

NOW = 1000
ADMIN, EDITOR, VIEWER, GUEST, GONE = range(1, 6)
PEOPLE = {
    ADMIN: Person(ADMIN, "admin", "admin"),
    EDITOR: Person(EDITOR, "editor", "editor", github_id=102),
    VIEWER: Person(VIEWER, "viewer", "viewer", "contributor", github_id=103),
    GUEST: Person(GUEST, "guest", "none", github_id=104),
    GONE: Person(GONE, "gone", "editor", active=False),
}
BOOKS = Repo(1, "books", "books", "private", {102: "viewer", 103: "editor", 104: "manager"})
MONEY = replace(BOOKS, id=2, identity="money")
PUBLIC = Repo(3, "public", "public", "public", {})
UNLISTED, DOUBTED = replace(MONEY, id=4), replace(MONEY, id=5)
HEARD = {1: Heard(NOW, NOW), 2: Heard(NOW, NOW), 3: Heard(NOW), 4: Heard(NOW), 5: Heard(NOW, NOW, NOW + 1)}


def world(**settings):
    return Snapshot(PEOPLE, {}, heard=HEARD, **settings)


def domain(pk=1, **facts):
    return DomainFacts(pk, f"domain-{pk}", **facts)


def test_a_few_worlds_agree_with_the_model():
    check = model.test_verdicts_lists_and_single_checks_agree_with_the_model.hypothesis.inner_test
    for seed in range(60):
        check(model.world_of(Random(seed)))


def test_the_role_caps_a_membership_unless_github_decides():
    private = domain(private=True, grants=dict.fromkeys(PEOPLE, Grant("editor")), repo=BOOKS)
    assert [rule.engram_right(world(), one, private) for one in PEOPLE] == [2, 2, 1, 1, 0]
    assert [rule.engram_right(world(has_app=True), one, private) for one in PEOPLE] == [2, 1, 2, 0, 0]
    assert rule.page_right(world(has_app=True), VIEWER, domain(repo=BOOKS)) == PageRight.EDIT


def test_who_manages():
    grants = {VIEWER: Grant("manager"), GUEST: Grant("editor"), GONE: Grant("manager")}
    for private, managers in ((True, [ADMIN, EDITOR, VIEWER]), (False, [ADMIN])):
        place = domain(private=private, owner=EDITOR, grants=grants)
        assert [one for one in (*PEOPLE, VISITOR) if rule.manages(world(), one, place)] == managers


def test_the_open_tier_and_the_visitor():
    def rights(place, **settings):
        return [rule.page_right(world(**settings), one, place) for one in (OPEN_TIER, VISITOR)]

    team, on = domain(repo=BOOKS), {"open_tier": True, "has_app": True}
    assert rights(domain(), anonymous=True) == [PageRight.NONE, PageRight.READ]
    assert rights(domain(), **on) == [PageRight.CURATE, PageRight.NONE]
    assert rights(domain(private=True), anonymous=True, **on) == rights(team, anonymous=True, **on) == [0, 0]
    assert rights(domain(repo=PUBLIC), anonymous=True, **on) == [PageRight.READ, PageRight.READ]
    assert rights(team, agent_identity=PEOPLE[EDITOR], **on) == [PageRight.CURATE, PageRight.NONE]
    assert rights(team, agent_identity=PEOPLE[VIEWER], **on) == [PageRight.READ, PageRight.NONE]
    assert rule.engram_right(world(**on), OPEN_TIER, domain()) == Right.EDITOR


def test_a_verdict_has_its_reason():
    def reason(page, source):
        return rule.verdict(world(), page, source).reason

    wider = domain(repo=replace(BOOKS, collaborators={999: "viewer"}))
    assert reason(wider, wider) == rule.Reason.OWN_DOMAIN
    assert reason(domain(), domain(2, private=True)) == rule.Reason.ACCOUNTS
    assert reason(wider, domain(2)) == rule.Reason.NOT_ON_GITHUB
    assert reason(wider, domain(2, repo=MONEY)) == rule.Reason.REPOSITORY
    assert reason(domain(repo=BOOKS), domain(2, repo=UNLISTED)) == rule.Reason.UNKNOWN


def test_which_lists_must_be_fresh():
    def stale(page, source, asking=False, **settings):
        return {
            one.identity for one in rule.stale_repos(world(**settings), page, source, 5000, asking=asking)
        }

    books, money, public = domain(repo=BOOKS), domain(2, repo=MONEY), domain(3, repo=PUBLIC)
    closed, beside = domain(4, private=True, repo=BOOKS), domain(5, repo=BOOKS)
    assert stale(books, money) == {"books", "money"} and stale(books, public) == {"public"}
    assert stale(books, beside, has_app=True) == stale(closed, beside) == stale(domain(6), books) == set()
    assert (
        stale(closed, closed, has_app=True)
        == stale(domain(6, private=True), domain(), True, has_app=True)
        == set()
    )
    assert stale(closed, beside, has_app=True) == stale(books, beside, True) == {"books"}
    assert stale(books, beside, has_app=True, anonymous=True) == {"books"}
    assert rule.stale_repos(world(), public, domain(), NOW, asking=True) == set()


def test_nothing_new_is_drawn_by_an_old_or_doubted_list():
    books, money = domain(repo=BOOKS), domain(2, repo=MONEY)
    assert rule.may_draw(world(), books, money, NOW) and not rule.may_draw(world(), books, money, NOW + 301)
    assert not rule.may_draw(world(), books, domain(2, repo=DOUBTED), NOW + 2)
    assert not rule.may_draw(world(), domain(), domain(2, private=True), NOW)


def test_what_a_yes_holds_for():
    page, source = domain(repo=BOOKS), domain(2, private=True)
    recorded = rule.audience(world(), page)

    def holds(**changed):
        return rule.yes_holds(world(), page, source, replace(recorded, **changed))

    assert holds() and holds(accounts=frozenset([VISITOR]), github=frozenset())
    assert not (
        holds(repository="money") or holds(accounts=frozenset([EDITOR])) or holds(github=frozenset([102]))
    )
    assert rule.audience(world(), domain()) == Audience(frozenset([ADMIN, EDITOR, VIEWER]))


@pytest.mark.parametrize(
    ("repo", "sees"),
    [(MONEY, True), (replace(MONEY, collaborators={}), False), (UNLISTED, False)],
    ids=["all had it", "the repository has more readers", "its readers are unknown"],
)
def test_a_run_sees_cleared_text_only_while_github_is_not_in_the_way(repo, sees):
    page, source = domain(repo=BOOKS), domain(2, private=True, repo=repo)
    snapshot = Snapshot(PEOPLE, {page.name: page, source.name: source}, heard=HEARD, has_app=True)
    judge = Judge(snapshot, page)
    judge.yeses, judge.clearances = {}, {"text": readers.spell(rule.page_readers(snapshot, page))}
    run = Caller(snapshot, EDITOR, "mcp", Session(unattended=True, domain=page.name), now=NOW)
    assert judge.shows(run, 1, Trace("text", ((source.name, "release"),))) == sees
