"""What stands wrong under one snapshot, as far as the Review would tell one curator."""

from collections import defaultdict
from collections.abc import Iterator

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import Snapshot
from crystalline_web.access.impact import Finding
from crystalline_web.markup.sections import TOP
from reflection import clearing
from reflection.judge import Given, Judge
from reflection.models import Citation
from reflection.projection import Seen
from reflection.queries import pages, review


def troubles(asker: Caller, snapshot: Snapshot) -> Iterator[Finding]:
    """`snapshot` may be of a change that is being tried out; the asker's own rights are from before it."""
    curated = [domain.id for domain in review.curated(asker) if domain.id in snapshot.domains_by_id]
    wide: dict[int, list[tuple[str, str]]] = defaultdict(list)
    ended: dict[int, list[Given]] = defaultdict(list)
    for domain, sections in clearing.cited(Citation.objects.filter(domain__in=curated)).items():
        judge = Judge(snapshot, snapshot.domains_by_id[domain])
        for one in sections:
            for source in filter(asker.may_open, judge.too_wide(one.page, one.trace)):
                wide[one.page].append((one.section, source))
        for yes in (yes for given in judge.yeses.values() for yes in given):
            if not yes.holds and asker.may_open(yes.source):
                ended[yes.page].append(yes)
    for seen in pages.seen_pages(asker, {*wide, *ended}):
        name, path = seen.domain.name, seen.page.path
        for section, source in wide[seen.page.id]:
            yield Finding(
                "too_wide", name, f"{path}, {section_name(seen, section)}, draws on {source}", section
            )
        if wide[seen.page.id] and seen.domain.repo:
            yield Finding("held", name, path)
        for yes in ended[seen.page.id]:
            text = f"{path}, shared from {yes.source} by {yes.giver_name} on {yes.given_at:%Y-%m-%d}"
            yield Finding("yeses_ended", name, text, str(yes.id))


def section_name(seen: Seen, section: str) -> str:
    if section not in seen.sections:
        return "a section that awaits review"
    return "the text at the top" if section == TOP else f"“{seen.sections[section].heading}”"
