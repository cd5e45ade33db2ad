"""Tying the entries of `config.yaml` to their access rows, so that what was private stays so."""

from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from crystalline_web.access.models import AuditEntry
from crystalline_web.config import Config, DomainEntry
from crystalline_web.domains.models import Claim, Domain, Repository


def github_host(config: Config) -> str:
    return urlsplit(str(config.get("github.api_url"))).netloc.lower()


def places_of(entry: DomainEntry, host: str) -> list[str]:
    """Each ends in a slash, so that one which starts with another lies inside it."""
    places = [f"folder:{entry.root}".rstrip("/") + "/"]
    if entry.origin:
        places.append(f"github:{host}/{entry.origin.repo.lower()}/{entry.origin.path}".rstrip("/") + "/")
    return places


def overlap(some: Iterable[str], others: Iterable[str]) -> bool:
    ours, theirs = [place.casefold() for place in some], [place.casefold() for place in others]
    return any(one.startswith(other) or other.startswith(one) for one in ours for other in theirs)


def refused(places: Mapping[str, list[str]]) -> dict[str, str]:
    """Domains that would serve another's files: the outer of two, or the later of two in one place."""
    holders: dict[str, str] = {}
    found = {}
    for name, own in places.items():
        for place in own:
            if holders.setdefault(place, name) != name:
                found[name] = f"it has the same folder as {holders[place]}"
    for place, name in holders.items():
        for cut in (index + 1 for index, character in enumerate(place[:-1]) if character == "/"):
            if outer := holders.get(place[:cut]):
                found[outer] = f"the domain {name} lies inside it"
    return found


def bind(entry: DomainEntry, config: Config, *, fresh: bool = False) -> Domain:
    """The entry's row, made or updated. The caller holds the write lock.

    An edit of `config.yaml` that moves or renames a domain keeps its row. With `fresh`, a name that
    comes back for another folder is another domain, and gets none of the old one's grants.
    """
    host = github_host(config)
    places, name = places_of(entry, host), f"name:{entry.name}/"
    claims = list(Claim.objects.select_related("domain"))
    row = Domain.objects.filter(name=entry.name).first()
    if row and fresh and not set(row.places) & set(places):
        Domain.objects.filter(pk=row.pk).update(name=f"{row.name}~{row.pk}")
        row = None
    if row is None:
        unregistered = Domain.objects.exclude(
            name__in=[other for other in config.domains if other != entry.name]
        )
        row = next((old for old in unregistered if set(old.places) & set(places)), None) or Domain()
    new = [place for place in places if place not in row.places] + [name] * (row.name != entry.name)
    former = next(
        (c.domain for c in claims if c.domain.private and c.domain_id != row.pk and overlap([c.place], new)),
        None,
    )
    if former and not row.private:
        row.private, row.owner_id = True, former.owner_id
        AuditEntry.objects.create(
            actor="owner", door="config", action="domain.kept_private", domain=entry.name, subject=former.name
        )
    row.name, row.places = entry.name, places
    row.repository = (
        Repository.objects.get_or_create(host=host, name=entry.origin.repo.lower())[0]
        if entry.origin
        else None
    )
    row.save()
    Claim.objects.bulk_create(
        [Claim(domain=row, place=place) for place in (*places, name)], ignore_conflicts=True
    )
    return row
