"""Finding what is new in each curator's Review. Curators who see the same share one look at it."""

import time
from collections import defaultdict
from collections.abc import Collection

from django.db import transaction

from crystalline_web.access import rule
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, PageRight, Snapshot
from reflection import folder, readers, too_wide
from reflection.inbox import delivery
from reflection.inbox.models import Preference, ReviewItem
from reflection.models import Citation, Clearance
from reflection.queries import review
from reflection.queue.items import Item, Scope


def sweep(domain_id: int | None = None) -> None:
    """A domain is passed over while all that its items rest on is as it was at its last sweep."""

    def look(ids: Collection[int]) -> dict[int, list[None]]:
        for pk in ids:
            _sweep(snapshot, scope.by_id[pk])
        return {}

    owner = Caller.owner("job")
    snapshot = owner.snapshot
    chosen = (one for one in snapshot.domains.values() if domain_id in (None, one.id))
    scope = Scope(owner, list(filter(folder.is_served, chosen)))
    too_old = {one.id for one in snapshot.domains.values() if rule.is_outdated(snapshot, one, owner.now)}
    tokens = {pk: (scope.revisions.all.get(pk), too_old) for pk in scope.by_id}
    too_wide.kept(snapshot, "swept", scope.revisions).by_key(tokens, tokens, look)


def _sweep(snapshot: Snapshot, domain: DomainFacts) -> None:
    rows, now = ReviewItem.objects.filter(domain=domain.id), time.time()
    told: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for pk, fingerprint, curators in rows.values_list("id", "fingerprint", "curators"):
        told[fingerprint].append((pk, curators))
    new, current, news_to = [], set(), set[int]()
    for group in _alike(snapshot, domain):
        for item in review.open_items(Caller(snapshot, min(group), "job"), [domain]):
            current.add(key := item.fingerprint)
            if untold := group.difference(*(readers.read(curators) for _, curators in told[key])):
                cause, spelled = _cause(snapshot, item), readers.spell(untold)
                new.append(
                    ReviewItem(domain_id=domain.id, fingerprint=key, at=now, curators=spelled, cause=cause)
                )
                news_to |= untold - {cause}
    over = [pk for key in told.keys() - current for pk, _ in told[key]]
    if not new and not over:
        return
    news_to.difference_update(Preference.objects.filter(review=False).values_list("account", flat=True))
    with transaction.atomic():
        rows.filter(pk__in=over).delete()
        ReviewItem.objects.bulk_create(new)
        delivery.notify(news_to, domain.id, None, "", now, now)


def _alike(snapshot: Snapshot, domain: DomainFacts) -> list[frozenset[int]]:
    """The curators, grouped by all that the projection asks of a reader."""
    cited = Citation.objects.filter(domain=domain.id, source__gt="").values_list("source", flat=True)
    sources = list(cited.distinct())
    spelled = Clearance.objects.filter(domain=domain.id).values_list("readers", flat=True)
    cleared = list(map(readers.read, spelled.distinct()))
    accounts = rule.engram_readers(snapshot, domain) & snapshot.accounts.keys()
    groups = [
        frozenset(one for one in accounts if rule.page_right(snapshot, one, domain) == PageRight.CURATE)
    ]
    opening = (
        rule.engram_readers(snapshot, snapshot.domains[name]) for name in sources if name in snapshot.domains
    )
    for some in {rule.admins(snapshot), *opening, *cleared}:
        groups = [part for group in groups for part in (group & some, group - some) if part]
    # A collaborator list that has grown too old closes the domain to all but admins.
    return [one for one in groups if Caller(snapshot, min(one), "job").page_right(domain) == PageRight.CURATE]


def _cause(snapshot: Snapshot, item: Item) -> int:
    if item.kind == "update" and item.what != "pact_changed":
        return 0
    details = item.details()
    names = details.get("changed_by") or [details.get("author") or ""]
    return found.id if len(names) == 1 and (found := snapshot.account(names[0])) else 0
