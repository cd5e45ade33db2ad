"""Recording who has had which text, so that a later change of access takes nothing from them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from crystalline_web import files
from crystalline_web.access import rule
from crystalline_web.access.facts import Audience, Readers, Snapshot
from crystalline_web.engrams import sql
from reflection import folder, readers
from reflection.format.content import Trace
from reflection.judge import Given, Judge
from reflection.models import Clearance, Scanned, Yes


class Cited(NamedTuple):
    """A section with foreign sources, as the index knows it without loading its page."""

    page: int
    section: str
    row: int
    trace: Trace


def cited(domains: Collection[int]) -> dict[int, list[Cited]]:
    """By domain id."""
    draws_on: dict[tuple[int, int, str, int, str], dict[str, str]] = defaultdict(dict)
    for domain, page, section, row, key, source, release in sql.rows(
        "SELECT domain_id, page_id, section, section_row, key, source, release FROM reflection_citation "
        f"WHERE {sql.among('domain_id')} AND source > ''",
        sql.listed(domains),
    ):
        draws_on[domain, page, section, row, key][source] = release
    found = defaultdict(list)
    for (domain, page, section, row, key), sources in draws_on.items():
        found[domain].append(Cited(page, section, row, Trace(key, tuple(sorted(sources.items())))))
    return found


def clear(judge: Judge, wanted: Mapping[str, Readers]) -> None:
    """Add these readers to the clearances of these texts."""
    changed: dict[str, list[str]] = defaultdict(list)
    new = []
    for key, more in wanted.items():
        before = judge.clearances.get(key)
        after = judge.clearances[key] = readers.widened(before or "", more)
        if before is None:
            new.append(Clearance(domain_id=judge.domain.id, key=key, readers=after))
        elif after != before:
            changed[after].append(key)
    Clearance.objects.bulk_create(new)
    for spelled, keys in changed.items():
        sql.rows(
            f"UPDATE reflection_clearance SET readers = %s WHERE domain_id = %s AND {sql.among('key')}",
            *(spelled, judge.domain.id, sql.listed(keys)),
        )


def record(judge: Judge, texts: Iterable[tuple[int, Trace]]) -> None:
    """Add today's readers to the texts that are not too wide, and to the yeses that hold."""
    today = rule.audience(judge.snapshot, judge.domain)
    clear(judge, {trace.key: today.accounts for page, trace in texts if not judge.too_wide(page, trace)})
    behind: dict[tuple[Readers, Readers], list[int]] = defaultdict(list)
    for yes in (yes for given in judge.yeses.values() for yes in given if yes.holds):
        behind[yes.recorded.accounts, yes.recorded.github].append(yes.id)
    for (accounts, github), ids in behind.items():
        if not (today.accounts <= accounts and today.github <= github):
            spelled = readers.spell(accounts | today.accounts), readers.spell(github | today.github)
            Yes.objects.filter(pk__in=ids).update(accounts=spelled[0], github=spelled[1])


def record_page(snapshot: Snapshot, domain_id: int, page: int, traces: Collection[Trace]) -> None:
    if foreign := [trace for trace in traces if trace.draws_on]:
        judge = Judge(snapshot, snapshot.domains_by_id[domain_id], page, [trace.key for trace in foreign])
        record(judge, ((page, trace) for trace in foreign))


def record_all(snapshot: Snapshot) -> None:
    """The scan's work, done once for these readers and served domains. The caller holds the write lock."""
    served = {domain.id: domain for domain in snapshot.domains.values() if folder.is_served(domain)}
    mark = files.sha256(f"{snapshot.epoch.readers} {sorted(served)}".encode())[:32]
    if Scanned.objects.filter(pk=1, epoch=mark).exists():
        return
    judges = Judge.together(snapshot, served)
    for domain_id, sections in cited(served).items():
        record(judges[domain_id], ((one.page, one.trace) for one in sections))
    Scanned.objects.update_or_create(pk=1, defaults={"epoch": mark})


class Descent(NamedTuple):
    """A text that a checked write made, with the texts that it was made of."""

    trace: Trace
    parents: Sequence[Trace]
    # The source domains on which this write was judged afresh, so that no older yes speaks for it.
    judged: Collection[str] = ()


def carry(judge: Judge, page: int, descents: Iterable[Descent]) -> None:
    """Pass releases and cleared readers on from each text's parents."""
    releases: dict[Given, set[str]] = defaultdict(set)
    cleared = {}
    for trace, parents, judged in descents:
        if not trace.draws_on or not parents or list(parents) == [trace]:
            continue
        viewers = [judge.viewers(page, parent) for parent in parents]
        cleared[trace.key] = viewers[0].intersection(*viewers[1:])
        for source, release in trace.draws_on:
            older = [dict(parent.draws_on)[source] for parent in parents if source in dict(parent.draws_on)]
            for yes in _speaking_for(judge, page, source, older) if source not in judged else ():
                releases[yes].add(release)
    for yes, more in releases.items():
        release_under(yes.id, more)
    clear(Judge(judge.snapshot, judge.domain, page, list(cleared)), cleared)


def _speaking_for(judge: Judge, page: int, source: str, older: list[str]) -> list[Given]:
    """The yeses that release all of the older texts, or else one that goes no further than each one's."""
    given = judge.yeses.get((page, source), []) if older else []
    if common := [yes for yes in given if yes.releases.issuperset(older)]:
        return common
    holding = [yes for release in older if (yes := judge.released_by(page, source, release))]
    if len(holding) < len(older):
        return []
    return [yes for yes in holding if all(_within(yes.recorded, other.recorded) for other in holding)]


def _within(one: Audience, other: Audience) -> bool:
    return other.everyone or (one.accounts <= other.accounts and one.github <= other.github)


def release_under(yes_id: int, releases: Iterable[str]) -> None:
    yes = Yes.objects.get(pk=yes_id)
    yes.releases = sorted({*yes.releases, *releases})
    yes.save(update_fields=["releases"])
