import tracemalloc

from crystalline_web.access import rule
from crystalline_web.access.facts import DomainFacts, Person, Snapshot


def test_the_verdicts_on_all_pairs_do_not_each_keep_their_readers():
    people = {pk: Person(pk, f"account{pk}") for pk in range(1, 2001)}
    domains = {f"d{pk}": DomainFacts(pk, f"d{pk}", private=pk % 2 == 0) for pk in range(40)}
    world = Snapshot(people, domains, anonymous=True)
    tracemalloc.start()
    verdicts = [rule.verdict(world, page, source) for page in domains.values() for source in domains.values()]
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert max(len(verdict.accounts) for verdict in verdicts) == 2002
    assert kept < 3_000_000
