"""The rule's set arithmetic against a model that asks about one person at a time."""

from hypothesis import given, settings
from hypothesis import strategies as st

from crystalline_web.access import rule
from crystalline_web.access.facts import NEWCOMER, VISITOR, DomainFacts, Grant, Heard, Person, Repo, Snapshot

IDS = range(1, 6)
READERS = [*IDS, NEWCOMER, VISITOR]
LEVELS = ["", "", "reader", "contributor"]


def world_of(random):
    pick = random.choice

    def some(values):
        return random.sample(list(values), random.randint(0, 3))

    roles = ["none", "viewer", "editor", "admin"]
    accounts = {
        pk: Person(
            pk, f"account-{pk}", pick(roles), pick(LEVELS), random.random() < 0.8, pick([None, 100 + pk])
        )
        for pk in IDS
    }
    visibilities = ["private", "private", "public", "internal"]
    repos = [
        Repo(pk, f"r{pk}", f"r{pk}", pick(visibilities), dict.fromkeys(some(range(101, 107)), "viewer"))
        for pk in (1, 2)
    ]
    domains = {
        name: DomainFacts(
            pk,
            name,
            private=pick([True, False]),
            owner=pick([None, *IDS]),
            grants={
                one: Grant(pick(["none", "viewer", "editor", "manager"]), pick(LEVELS)) for one in some(IDS)
            },
            repo=pick([None, None, *repos]),
        )
        for pk, name in enumerate("abcd", 1)
    }
    heard = {repo.id: Heard(1, 1) for repo in repos}
    return Snapshot(
        accounts, domains, heard=heard, anonymous=pick([True, False]), has_app=pick([True, False])
    )


WORLDS = st.randoms(use_true_random=True).map(world_of)


def reads_engrams(world, reader, domain):
    follows = world.has_app and domain.repo
    if reader == VISITOR:
        return not domain.private and world.anonymous and (not follows or domain.repo.visibility == "public")
    if reader == NEWCOMER:
        return not domain.private
    person = world.accounts[reader]
    if not person.active or person.role == "admin":
        return person.active
    if not domain.private:
        return person.role != "none"
    if follows:
        return person.role != "none" and person.github_id in domain.repo.collaborators
    return domain.owner == reader or (reader in domain.grants and domain.grants[reader].level != "none")


def reads_pages(world, reader, domain):
    if reads_engrams(world, reader, domain):
        return True
    if reader < 0 or not world.accounts[reader].active:
        return False
    if reader in domain.grants and domain.grants[reader].reflection:
        return True
    follows = world.has_app and domain.repo
    return not domain.private and not follows and bool(world.accounts[reader].reflection)


def may_draw(world, page, source):
    if page is source:
        return True
    if any(reads_pages(world, one, page) and not reads_engrams(world, one, source) for one in READERS):
        return False
    if not page.repo or not source.repo:
        return not page.repo
    if source.repo is page.repo or source.repo.visibility == "public":
        return True
    listed_there = all(one in source.repo.collaborators for one in page.repo.collaborators)
    return page.repo.visibility == "private" and listed_there


@settings(max_examples=1000)
@given(WORLDS)
def test_verdicts_lists_and_single_checks_agree_with_the_model(world):
    for page in world.domains.values():
        for reader in READERS:
            engrams, pages = reads_engrams(world, reader, page), reads_pages(world, reader, page)
            assert (reader in rule.engram_readers(world, page)) == engrams
            assert bool(rule.engram_right(world, reader, page)) == engrams
            assert (reader in rule.page_readers(world, page)) == pages
            assert bool(rule.page_right(world, reader, page)) == pages
        for source in world.domains.values():
            assert rule.verdict(world, page, source).passes == may_draw(world, page, source)


@given(WORLDS)
def test_a_yes_holds_for_the_readers_it_was_given_for(world):
    for page in world.domains.values():
        for source in world.domains.values():
            assert rule.yes_holds(world, page, source, rule.audience(world, page))
